"""The models that the harness can talk to, behind one protocol."""
