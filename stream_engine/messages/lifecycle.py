"""The messages that open and close a session, and tell of its sensors."""

from typing import Annotated

from stream_drivers.readings import Sport
from stream_engine.messages.base import Message, doc
from stream_engine.messages.coaching import Totals


class Opening(Message, tag="session", kw_only=True):
    """First, once."""

    source: Annotated[str, doc("The path as given, `live` or `demo`")]
    sport: Annotated[Sport, doc("Each sport has a model of its own")]
    name: Annotated[str | None, doc("The athlete's name in the settings")] = None
    sessions_learned: Annotated[int, doc("How many earlier sessions the model knows")] = 0


class Sensor(Message, kw_only=True):
    """When a sensor comes, goes or changes."""

    sensor: Annotated[str, doc("Its address")]
    status: Annotated[
        str,
        doc(
            "`searching`, `connected`, `lost`, `released`, `no_bluetooth`, `no_contact`, "
            "`controlled` or `control_lost`"
        ),
    ]
    name: Annotated[str | None, doc("The name that the device gives")] = None
    gives: Annotated[tuple[str, ...], doc("What it has sent, such as `hr_bpm`, `power_w`")] = ()
    battery_percent: Annotated[int | None, doc("Its last battery level")] = None
    detail: Annotated[str | None, doc("Anything more that the user should know")] = None


class Summary(Message, kw_only=True):
    """Last, once."""

    duration_s: Annotated[float, doc("From the first reading to the last, pauses included")]
    beats: Annotated[int, doc("RR intervals read, impossible ones too")]
    hr_mean_bpm: Annotated[float | None, doc("Mean over the seconds that have a value")]
    power_mean_w: Annotated[float | None, doc("Likewise; zero watts is a value")]
    bouts: Annotated[int, doc("Bouts that ended `ok`")]
    odd_beats: Annotated[int | None, doc("Premature and ventricular beats, and pauses")]
    training: Annotated[Totals, doc("The training numbers of the whole session")]
