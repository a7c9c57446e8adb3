"""Bluetooth packets, to and from bytes, and the readings that they make. No I/O and no clock."""
