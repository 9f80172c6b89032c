"""Jobs: what they are, how they move, and how a worker runs a stage."""
