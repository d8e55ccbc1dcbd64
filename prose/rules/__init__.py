"""The rule that a video or a document states, or the table that a slide shows."""
