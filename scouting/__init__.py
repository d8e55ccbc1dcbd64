"""A database and its column profiles in; a typed briefing out, rendered to a token budget."""
