"""What was recorded: traces, answers, fingerprints, votes, scores and reports."""
