"""Every athlete's ride. Pages read it when they are ready, so none of them needs a queue."""

import asyncio
import contextlib
import logging
from collections.abc import Sequence

from stream_drivers.errors import UserError
from stream_engine.dashboard import recordings
from stream_engine.dashboard.engine import Engine
from stream_engine.dashboard.ride import Ride
from stream_engine.messages import Message, Opening, Summary
from stream_engine.store.athlete import AthleteStore

log = logging.getLogger(__name__)
LONGEST_WAIT_S = 2
BROKER_FIRST_S = 0.02  # or a class of phones would delay each tick's publishing


class Board:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.rides: dict[str, Ride] = {}
        self.tick = 0
        self._ticked = asyncio.Event()
        # Of each session that began in an earlier process: its messages, until it is restored.
        self._resumed: dict[str, list[tuple[Message, int]]] = {}
        self._one_resumed = asyncio.Event()

    def put(self, messages: Sequence[Message]) -> None:
        self.tick = tick = self.tick + 1
        rides, resumed = self.rides, self._resumed
        for message in messages:
            ride = rides.get(message.athlete)
            if ride is None or ride.session_id != message.session_id:
                ride = rides[message.athlete] = Ride(message.session_id)
                if self.engine.data_dir and not isinstance(message, Opening):
                    resumed[message.session_id] = []
                    self._one_resumed.set()
            ride.take(message, tick)
            if resumed and message.session_id in resumed:
                resumed[message.session_id].append((message, tick))
        self.wake()

    def wake(self) -> None:
        """Let all who `wait` go on."""
        self._ticked.set()
        self._ticked.clear()

    async def wait(self, after: int | None) -> None:
        """Return once there is a tick other than `after`, or soon enough to show a sign of life."""
        if after == self.tick:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(LONGEST_WAIT_S):
                    await self._ticked.wait()
            await asyncio.sleep(BROKER_FIRST_S)

    def riding(self) -> dict[str, Ride]:
        """The sessions under way, in the config's order."""
        rides = ((athlete, self.rides.get(athlete)) for athlete in self.engine.config.athletes)
        return {athlete: ride for athlete, ride in rides if ride and not ride.summary}

    def store(self, athlete: str) -> AthleteStore | None:
        return AthleteStore(self.engine.data_dir, athlete) if self.engine.data_dir else None

    async def keep_restoring(self) -> None:
        """Give each session that outlived a restart its beginning and its plan back."""
        while await self._one_resumed.wait():
            self._one_resumed.clear()
            for session_id, since in [*self._resumed.items()]:
                try:
                    await self._restore(since)
                except (OSError, UserError) as error:
                    log.warning("The dashboard cannot show a ride from its start: %s", error)
                del self._resumed[session_id]

    async def _restore(self, since: list[tuple[Message, int]]) -> None:
        athlete, session_id = since[0][0].athlete, since[0][0].session_id
        store = self.store(athlete)
        assert store
        ride, last_s = await asyncio.to_thread(recordings.ride_so_far, store, session_id)
        if self.rides[athlete].session_id == session_id:
            for message, tick in since:
                if message.t_s > last_s or isinstance(message, Summary):
                    ride.take(message, tick)
            self.rides[athlete] = ride
