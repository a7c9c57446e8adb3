"""Real sensors, over Bluetooth Low Energy, on bleak."""

from stream_drivers.ble.availability import BluetoothOff, NoBluetooth, check_bluetooth

__all__ = ["BluetoothOff", "NoBluetooth", "check_bluetooth"]
