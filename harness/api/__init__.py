"""The public functions and types."""
