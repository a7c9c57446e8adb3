"""Training metrics, plans, cues and trainer targets, with no I/O."""
