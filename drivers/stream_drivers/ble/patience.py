"""How long the Bluetooth driver waits for each thing."""

import asyncio
from typing import NamedTuple

from stream_drivers.rig import REST_S


class Patience(NamedTuple):
    call_s: float = 10.0  # for the system's Bluetooth service to answer
    connect_s: float = 15.0
    retry_s: float = 2.0  # after a failure, and between looks at the adapter
    stall_s: float = 15.0  # for a packet, before a link is made anew
    answer_s: float = 3.0  # for a trainer or a strap to answer a command
    goodbye_s: float = 2.0  # to free a trainer, and again to disconnect
    deaf_s: float = 12.0  # for any advertisement, before a scan is made anew...
    most_deaf_s: float = 60.0  # ...doubling to this where the air is simply quiet
    linger_s: float = 30.0  # before a scan that nobody needs is stopped
    asleep_s: float = 25.0  # a sensor unheard for this long has been asleep
    rest_s: float = REST_S


def cancelled() -> bool:
    """A call that fails while it tidies up raises its own error in place of the cancellation."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())
