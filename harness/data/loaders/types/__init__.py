"""Giving each column one type, and keeping the source's spelling beside it."""
