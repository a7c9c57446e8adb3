"""Garmin FIT files."""
