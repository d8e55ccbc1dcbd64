"""Prose to a typed table. Code finds the records and what each cell could be; the model only chooses."""
