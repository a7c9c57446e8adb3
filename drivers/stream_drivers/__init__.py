"""All that yields readings: Bluetooth sensors, simulated ones and files."""
