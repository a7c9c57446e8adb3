"""Typed settings, each defined once."""
