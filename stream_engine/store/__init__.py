"""Recordings, and what is learned of each athlete, on disk."""
