"""The live loop and the replay loop, which wire drivers to sessions to outputs."""
