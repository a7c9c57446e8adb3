"""Whether Bluetooth can be used, and what to do if it cannot."""

import asyncio
import sys

from bleak import BleakScanner
from bleak.args.bluez import BlueZScannerArgs
from bleak.exc import BleakBluetoothNotAvailableError, BleakDBusError

from stream_drivers.ble.patience import Patience
from stream_drivers.errors import UserError


class NoBluetooth(UserError):
    """Bluetooth cannot be used."""


class BluetoothOff(NoBluetooth):
    """The adapter is there but switched off, which a gateway can wait out."""


_LINUX = sys.platform == "linux"
_OFF = "Bluetooth is switched off: turn it on" + (
    " with `rfkill unblock bluetooth; bluetoothctl power on`." if _LINUX else "."
)
_DENIED = "No permission to use Bluetooth: " + (
    "run `sudo usermod -aG bluetooth $USER`, then log in again."
    if _LINUX
    else "allow it for this terminal in the system's privacy settings."
)
_NO_ADAPTER = "No Bluetooth Low Energy adapter was found: plug one in."
_NO_SERVICE = (
    "No Bluetooth service is running: install BlueZ and run `sudo systemctl start bluetooth`."
)
_HUNG = "The Bluetooth service does not answer: restart it, or reboot."
_STUCK = "The Bluetooth adapter is stuck in a scan: switch it off and on, or else reboot."

# By the last part of a D-Bus error's name, or by bleak's reason.
_ADVICE = {
    "POWERED_OFF": _OFF,
    "NotReady": _OFF,
    "NO_BLUETOOTH": _NO_ADAPTER,
    "NO_BLE_CENTRAL_ROLE": _NO_ADAPTER,
    "UnknownObject": _NO_ADAPTER,
    "DENIED_BY_USER": _DENIED,
    "DENIED_BY_SYSTEM": _DENIED,
    "DENIED_BY_UNKNOWN": _DENIED,
    "AccessDenied": _DENIED,
    "ServiceUnknown": _NO_SERVICE,
    "NameHasNoOwner": _NO_SERVICE,
    "NoSuchUnit": _NO_SERVICE,
    "TimedOut": _NO_SERVICE,  # systemd does not start BlueZ on a machine with no adapter
    "NoReply": _HUNG,
    "InProgress": _STUCK,
}


def explain(error: Exception) -> NoBluetooth:
    """What a failure to scan means to the user."""
    advice = None
    if isinstance(error, BleakBluetoothNotAvailableError):
        advice = _ADVICE.get(error.reason.name)
    elif isinstance(error, BleakDBusError):
        advice = _ADVICE.get(error.dbus_error.rpartition(".")[2])
    elif isinstance(error, TimeoutError):
        advice = _HUNG
    elif isinstance(error, PermissionError):
        advice = _DENIED
    elif isinstance(error, OSError | EOFError) and _LINUX:  # there is no system bus
        advice = _NO_SERVICE
    cause = " ".join(str(error).split()) or type(error).__name__
    kind = BluetoothOff if advice is _OFF else NoBluetooth
    return kind(advice or f"Bluetooth cannot be used: {cause}.")


def on_adapter(adapter: str | None) -> BlueZScannerArgs:
    """bleak's argument for a radio; `None` is the system's own choice."""
    return {"adapter": adapter} if adapter else {}


async def check_bluetooth(adapter: str | None = None) -> None:
    """Raise `NoBluetooth`, or its subclass `BluetoothOff`, unless a scan can be started."""
    try:
        async with asyncio.timeout(Patience().call_s), BleakScanner(bluez=on_adapter(adapter)):
            pass
    except Exception as error:  # each system's back end has errors of its own
        raise explain(error) from error
