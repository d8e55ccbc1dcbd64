"""Settings, profiles, prompts and toolkits: what a user can choose."""
