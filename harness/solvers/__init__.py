"""One attempt at one task: the conversation, the helpers behind the session, and the loop."""
