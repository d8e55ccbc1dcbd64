"""Functions learned from solved tasks, which a model then only has to call."""
