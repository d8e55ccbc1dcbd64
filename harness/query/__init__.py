"""What code does for a model too small to do it. Each aid is a setting of the profile."""
