"""The gateway as a systemd service: its unit, its secrets, and installing them."""
