"""A data agent for small, fixed language models."""
