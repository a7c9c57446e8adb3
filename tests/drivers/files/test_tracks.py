import re

import pytest

from stream_drivers.errors import UserError
from stream_drivers.files import NoWorkout
from stream_drivers.readings import Channel
from tests.drivers.files import made
from tests.drivers.files.made import START_S, channel, parsed

ROWS = made.ride(50)
T_S, HR, POWER, CADENCE = map(list, zip(*ROWS, strict=True))
SAVED = {
    "as it is": lambda text: text,
    "padded": lambda text: f"\ufeff  \n{text}\0\0",
    "prefix not declared": lambda text: re.sub(' xmlns:x="[^"]*"', "", text),
    "no namespace": lambda text: re.sub(' xmlns="[^"]*"', "", text),
    "no zone": lambda text: text.replace("Z<", "<"),
    "another zone": lambda text: text.replace("T10:", "T12:").replace("Z<", ".000+02:00<"),
    "Holux": lambda text: text.replace("x:hr>", "bpm>"),
    "underscores": lambda text: text.replace("x:hr>", "x:heart_rate>"),
    "other names": lambda text: text.replace("x:hr>", "heartrate>").replace(
        "power>", "x:PowerInWatts>"
    ),
}


@pytest.mark.parametrize("write", [made.tcx, made.gpx])
@pytest.mark.parametrize("saved", SAVED)
def test_points(tmp_path, write, saved):
    ride = parsed(tmp_path, SAVED[saved](write(ROWS)))
    for which, values in enumerate((HR, POWER, CADENCE)):
        assert channel(ride, which) == (T_S, values)
    assert (ride.start_unix_s, ride.sport, ride.warnings) == (START_S, "cycling", ())


def test_sports(tmp_path):
    assert parsed(tmp_path, made.tcx(ROWS, "Running")).sport == "running"
    assert parsed(tmp_path, made.gpx(ROWS, "trail_running")).sport == "running"
    for name in ("hiking", "SOCCER", "Basketball"):
        assert parsed(tmp_path, made.gpx(ROWS, name)).sport == "other"
    assert parsed(tmp_path, made.gpx(ROWS, "hiking"), sport="running").sport == "running"


@pytest.mark.parametrize("write", [made.tcx, made.gpx])
def test_a_cut_file_gives_its_whole_points(tmp_path, write):
    text = write(ROWS)
    ride = parsed(tmp_path, text[: text.rindex(f">{HR[-1]}<") + 3])
    assert (channel(ride, Channel.HR_BPM)[1], ride.warnings) == (
        HR[:-1],
        ("cut off; read up to the cut",),
    )


def test_entities_are_refused(tmp_path):
    doctype = '?><!DOCTYPE gpx [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>'
    with pytest.raises(UserError, match="entities"):
        parsed(tmp_path, made.gpx(ROWS, "&b;").replace("?>", doctype))


def test_a_route_and_a_page_are_no_workouts(tmp_path):
    route = re.sub("<time>.*?</extensions>", "", made.gpx(ROWS), flags=re.DOTALL)
    for text in (route, "<!DOCTYPE html><html></html>"):
        with pytest.raises(NoWorkout):
            parsed(tmp_path, text)
