"""What the loops ask of an output."""

from collections.abc import Collection, Sequence

from stream_engine.messages import KINDS, Message
from stream_engine.messages.health import Health


class Output:
    """Takes messages without ever making the tick wait."""

    kinds: Collection[str] = KINDS  # what it wants; it may be handed others, and skips them

    def put(self, messages: Sequence[Message]) -> None:
        """Take one tick's or one block's messages, of any athletes. Never blocks or raises."""
        raise NotImplementedError

    async def run(self) -> None:
        """Deliver until cancelled."""

    async def wait_for_room(self) -> None:
        """Awaited before each `put` when faster than real time. Waits only while connected."""

    async def drain(self) -> None:
        """Return once all is delivered. The caller allows 5 s, then cancels `run`."""

    async def save(self) -> None:
        """Return once all that was put would outlast a crash, as far as it ever will."""

    def publish_health(self, health: Health) -> None:
        """Take news of the gateway itself."""
