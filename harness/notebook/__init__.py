"""Open-ended analysis into a notebook. Code does the routine part, and a model pursues the goal."""
