"""Many attempts at many tasks, on one clock. Only the batch writes the output folder."""
