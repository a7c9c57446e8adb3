"""Work on finished sessions."""
