"""What happened in a run, for a person: in the terminal, or as one HTML page."""
