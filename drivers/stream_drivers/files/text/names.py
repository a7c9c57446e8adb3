"""What a column holds, from its heading."""

import functools
import re
import unicodedata
from typing import Literal, NamedTuple

Role = Literal[
    "time",
    "date",
    "hr",
    "power",
    "cadence",
    "speed",
    "balance",
    "rr",
    "ecg",
    "event",
    "value",
    "blocker",
]
SIGNALS: set[Role] = {"hr", "power", "rr", "ecg"}


class Heading(NamedTuple):
    role: Role
    unit: str  # as spelled in _UNITS, or ""
    rank: int  # of several columns with one role, the lowest is taken


# Spelled without case, accents, spaces or punctuation; the better name comes first.
_NAMES: dict[Role, str] = {
    "time": "timestamp datetime dateandtime datetimeutc timestamputc utc utctime timeutc isotime "
    "timestampepoch unixtime unixtimestamp unix epoch epochtime timeunix localtime timestamplocal "
    "timeofday sensortimestamp phonetimestamp elapsedtimetotal elapsed elapsedtime timeelapsed "
    "time t ts sampletime "
    "timeoffset offset sincestart timesincestart relativetime reltime beat beattime ridetime "
    "totaltime timer timertime duration clock zeit zeitstempel uhrzeit temps heure tiempo hora "
    "tempo tijd tid stageworkout timeofdaytimestamp",
    "date": "date day datum fecha",
    "hr": "hr heartrate hrate heart pulse pulserate hrheartrate heartratebpm hrcur currenthr "
    "puls herzfrequenz hf fc frequencecardiaque frecuenciacardiaca frequenzacardiaca hartslag",
    "power": "power pwr poweroutput instantaneouspower instantpower pwrinstpwr currentpower "
    "bikepower cyclingpower actualpower wattage leistung puissance potencia potenza vermogen",
    "cadence": "cadence cad cadcadence pwrcadence bikecadence pedalcadence instantaneouscadence "
    "trittfrequenz kadenz cadencia cadenza cadans",
    "speed": "enhancedspeed speed spd spdinstspeed velocity velocitysmooth geschwindigkeit vitesse "
    "velocidad snelheid",
    "balance": "balancepercent",
    "rr": "rr rri rrs rrinterval rrintervals rrintervall rtor ibi ibis interbeatinterval nn nni "
    "nninterval nnintervals ppi ppinterval ppintervals",
    "ecg": "ecg ekg yv ecgsignal ecgraw rawecg ecgwaveform ecg1 mlii leadii lead2 leadi lead1",
    "event": "event",
    "value": "value",
    "blocker": "blocker",
}
_UNITS = {
    "ns": "ns nanos nanoseconds",
    "us": "us micros microseconds",
    "ms": "ms msec msecs millis millisec millisecs millisecond milliseconds",
    "s": "s sec secs second seconds sek sekunden",
    "min": "min mins minute minutes minuten",
    "h": "h hour hours",
    "h:mm": "hhmm hmm",
    "clock": "hhmmss hmmss mmss hms",
    "bpm": "bpm beatsmin beatsperminute",
    "w": "w watt watts",
    "kw": "kw",
    "rpm": "rpm",
    "km/h": "kmh kph kmph kmhr",
    "mph": "mph",
    "m/s": "mps meterspersecond",
    "uv": "uv microvolts",
    "mv": "mv millivolts",
    "v": "v volts",
}
_TIME_UNITS = {"ns", "us", "ms", "s", "min", "h", "h:mm", "clock"}
_UNITS_OF: dict[Role, set[str]] = {
    "time": _TIME_UNITS,
    "hr": {"bpm"},
    "power": {"w", "kw"},
    "cadence": {"rpm"},
    "speed": {"km/h", "mph", "m/s"},
    "rr": {"ms", "s"},
    "ecg": {"uv", "mv", "v"},
}
_BY_NAME = {n: (role, i) for role, names in _NAMES.items() for i, n in enumerate(names.split())}
_BY_SPELLING = {spelling: unit for unit, names in _UNITS.items() for spelling in names.split()}
_DERIVED = re.compile(
    r"av[ge]|mean|max|min|target|goal|zone|rest|sit|norm|left|right|expect|predict|forecast|"
    r"thresh|ftp|total|lap|resp|breath|form|air|est|best|peak|\d"
)
_BY_UNIT_RANK = 100


@functools.lru_cache(maxsize=1024)
def heading(text: str) -> Heading | None:
    """None for a column that is of no use, such as `Target power` or `Altitude (m)`."""
    text = unicodedata.normalize("NFKD", text.replace("µ", "u").replace("μ", "u"))
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).lower().replace("m/s", "mps")
    name, _, bracket = re.sub(r"[\[{]", "(", text).partition("(")
    words, bracket = re.findall(r"[a-z0-9]+", name), re.sub(r"[^a-z0-9]", "", bracket)
    if "%" in text or bracket in ("wkg", "max", "avg"):
        return None
    for cut in range(len(words)):  # the unit may be the last words: `speed_km_h`, `time in s`
        stem = "".join(words[:cut]).removesuffix("in" if words[cut - 1] == "in" else "")
        if unit := _BY_SPELLING.get("".join(words[cut:])):
            unit = "m/s" if unit == "ms" and "speed" in stem else unit
            found = _named(stem, unit) if stem else _by_unit(unit)
            if found and found.unit:
                return found
    unit = _BY_SPELLING.get(bracket, "")
    if found := _named("".join(words), unit):
        return found
    if unit in ("bpm", "w", "rpm") and not _DERIVED.search(name):  # a name in another language
        return _by_unit(unit, 2 * _BY_UNIT_RANK)
    return None


def _named(name: str, unit: str) -> Heading | None:
    if name not in _BY_NAME:
        return None
    role, rank = _BY_NAME[name]
    if name in ("beat", "offset") and not unit:  # may just as well count the rows
        return None
    unit = "m/s" if name in ("enhancedspeed", "spdinstspeed", "velocitysmooth") else unit
    return Heading(role, unit if unit in _UNITS_OF.get(role, ()) else "", rank)


def _by_unit(unit: str, rank: int = _BY_UNIT_RANK) -> Heading | None:
    """A unit alone names a column too: `Watts`, `secs`, `KPH`."""
    return next((Heading(r, unit, rank) for r, units in _UNITS_OF.items() if unit in units), None)
