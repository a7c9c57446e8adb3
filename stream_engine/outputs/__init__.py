"""Where messages go: MQTT, Home Assistant, JSON lines and exported files."""
