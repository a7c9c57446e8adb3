import random
from pathlib import Path

import msgspec
import pytest

from stream_drivers.errors import UserError
from stream_engine.coaching.plans import MAX_BYTES, parse
from stream_engine.messages.coaching import Command
from stream_engine.messages.plan import HeartRateTarget, PlanStep, PlanText, PowerTarget, Recovery

EXAMPLES = sorted((Path(__file__).parents[3] / "config/plans").iterdir())

ZWO = """<?xml version="1.0" encoding="UTF-8"?>
<workout_file><name>Over &amp; under</name><workout>
  <Warmup Duration="300.5" PowerLow="0.4" PowerHigh="0.7" pace="0"/>
  <!-- the main set -->
  <IntervalsT Repeat="2" OnDuration="60" OffDuration="30" PowerOnLow="1.0" PowerOnHigh="1.5"
      OffPower="0.5" Cadence="100" CadenceResting="80">
    <textevent timeoffset="100" message="Très bien"/>
  </IntervalsT>
  <SteadyState Duration="60" Zone="2" CadenceLow="85" CadenceHigh="95"/>
  <FreeRide Duration="120"/>
  <Cooldown Duration="60" PowerLow="0.25" PowerHigh="0.75"/>
</workout></workout_file>"""

ERG = """[COURSE HEADER]
FTP = 260
MINUTES WATTS
[END COURSE HEADER]
[COURSE DATA]
0.00\t100
6.60\t150
6.60\t200
6.60\t200
7\tLAP
8.50\t200
[END COURSE DATA]
[COURSE TEXT]
400\tHold it for 2\t10
[END COURSE TEXT]
"""

YAML = """name: Mixed
steps:
  - {duration: 1 min 30 s, power: 50% to 75%, cadence: 85-95, text: Go}
  - repeat: 2
    steps:
      - name: Hold
        duration: 10:00
        heart_rate: 85% of threshold
      - {until_recovered: 80%, at_least: 30 s, at_most: 3 min, power: 100 W}
"""
SAMPLES = {"a.zwo": ZWO, "a.erg": ERG, "a.yaml": YAML}


def ftp(start, end=None):
    return PowerTarget(start, end or start, "ftp")


def test_zwo():
    plan = parse("a.zwo", ZWO.encode())
    on = PlanStep(60, power=ftp(1.25), cadence_rpm=(100, 100))
    off = PlanStep(30, power=ftp(0.5), cadence_rpm=(80, 80))
    assert plan.name == "Over & under"
    assert plan.steps == (
        PlanStep(300.5, "Warm up", ftp(0.4, 0.7)),
        *(on, off, msgspec.structs.replace(on, texts=(PlanText(10, "Très bien"),)), off),
        PlanStep(60, power=ftp(0.65), cadence_rpm=(85, 95)),
        PlanStep(120, "Free ride"),
        PlanStep(60, "Cool down", ftp(0.75, 0.25)),
    )


def test_an_ftp_override_fixes_the_watts():
    plan = parse("a.zwo", ZWO.replace("<name>", "<ftpOverride>200</ftpOverride><name>").encode())
    assert plan.steps[0].power == PowerTarget(80, 140, "w")


def test_erg():
    plan = parse("folder/Sweet spot.ERG", ERG.encode())
    assert (plan.name, plan.written_for_ftp_w) == ("Sweet spot", 260)
    assert plan.steps == (
        PlanStep(396, power=PowerTarget(100, 150, "w")),
        PlanStep(114, power=PowerTarget(200, 200, "w"), texts=(PlanText(4, "Hold it for 2"),)),
    )


def test_the_column_line_sets_the_unit_and_the_extension_does_not():
    plan = parse("a.erg", ERG.replace("WATTS", "PERCENT").encode())
    assert (plan.steps[0].power, plan.written_for_ftp_w) == (ftp(1, 1.5), None)


def test_yaml():
    hold = PlanStep(600, "Hold", hr=HeartRateTarget(0.85, "threshold"))
    rest = PlanStep(180, power=PowerTarget(100, 100, "w"), recovery=Recovery(0.8, 30))
    first = PlanStep(90, None, ftp(0.5, 0.75), cadence_rpm=(85, 95), texts=(PlanText(0, "Go"),))
    assert parse("a.yaml", YAML.encode()).steps == (first, hold, rest, hold, rest)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_an_example_loads_and_travels_as_a_command(path):
    command = Command("start", parse(path.name, path.read_bytes()))
    assert msgspec.json.decode(msgspec.json.encode(command), type=Command) == command


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        *((name, "\n", end) for name in SAMPLES for end in ("\r\n", "\r", " \n\n")),
        ("a.zwo", "<?xml", "\ufeff<?xml"),
        ("a.zwo", "<?xml", "\n <?xml"),
        ("a.zwo", "&amp;", "&"),
        ("a.zwo", '"0.4"', '" 0,4"'),
        ("a.zwo", "textevent timeoffset", "TextEvent TimeOffset"),
        ("a.zwo", "<workout_file>", '<workout_file xmlns="urn:x">'),
        ("a.erg", "[COURSE HEADER]", "\ufeffMy ride\n[course header]"),
        ("a.erg", "6.60\t", "6,60;"),
        ("a.erg", "6.60\t", "6.60,"),
        ("a.erg", "6.60\t", "  6.60,  "),
        ("a.erg", "\t150", "\t150 ; the top"),
        ("a.erg", "7\tLAP", "; a comment"),
        ("a.erg", "FTP = 260", "ftp=260 W"),
        ("a.yaml", "1 min 30 s", "1m30s"),
        ("a.yaml", "1 min 30 s", "1.5 Minutes"),
        ("a.yaml", "10:00", "0:10:00"),
        ("a.yaml", "50% to 75%", "50–75 % FTP"),
        ("a.yaml", "80%", "0.8"),
        ("a.yaml", "heart_rate", "Heart rate"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_plan(name, old, new):
    assert old in SAMPLES[name]
    saved = SAMPLES[name].replace(old, new)
    assert parse(name, saved.encode()) == parse(name, SAMPLES[name].encode())


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("a.zwo", "</workout_file>", "", "not well-formed"),
        ("a.zwo", "<workout_file>", '<!DOCTYPE a [<!ENTITY b "c">]><workout_file>', "DOCTYPE"),
        ("a.zwo", '"300.5"', '"nan"', "line 3: 'nan' is not a number"),
        ("a.zwo", '"0.7"', '"70"', "7000% of FTP"),
        ("a.zwo", 'Zone="2"', "", "has no Power"),
        ("a.zwo", "FreeRide", "Swim", "<swim> is no step"),
        ("a.zwo", 'Repeat="2"', 'Repeat="1e99"', "10000 steps"),
        ("a.zwo", 'Repeat="2"', 'Repeat="2000"', "24 hours"),
        ("a.zwo", "<name>", "<durationType>distance</durationType><name>", "distances"),
        ("a.erg", "MINUTES WATTS", "DISTANCE GRADE WIND", "MINUTES WATTS or"),
        ("a.erg", "8.50", "5", "line 11: time runs backwards"),
        ("a.erg", "\t150", "\t-150", "line 7"),
        ("a.erg", ERG[ERG.index("0\n[END COURSE DATA") :], "", "cut off"),
        ("a.erg", "400\t", "400\tGo\n" * 5000 + "400\t", "5000 texts"),
        ("a.erg", "[COURSE DATA]", "[" + " " * 1_000_000 + "]", "no .COURSE DATA"),
        ("a.yaml", "10:00", "10", "step 2.1: '10' is not a time"),
        ("a.yaml", "100 W", "100", "needs its unit"),
        ("a.yaml", "cadence", "cadance", "did you mean cadence"),
        ("a.yaml", "at_least: 30 s", "at_least: 4 min", "least length"),
        ("a.yaml", "at_most: 3 min, ", "", "at_most"),
        ("a.yaml", "name: Hold", "power: 90 W", "not both"),
        ("a.yaml", "repeat: 2", "repeat: 999999999999", "10000 steps"),
        ("a.yaml", "Mixed", "x" * MAX_BYTES, "2 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_in_one_line(name, old, new, cause):
    with pytest.raises(UserError, match=cause) as raised:
        parse(name, SAMPLES[name].replace(old, new).encode())
    assert str(raised.value).startswith(name) and "\n" not in str(raised.value)


@pytest.mark.parametrize("name", [*SAMPLES, "a.txt"])
def test_an_empty_file_is_refused(name):
    with pytest.raises(UserError, match=name):
        parse(name, b"")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_refused_or_gives_a_plan_within_bounds(name):
    rng = random.Random(name)
    for _ in range(400):
        data = bytearray(SAMPLES[name].encode())
        at = rng.randrange(len(data))
        data[at : at + rng.randrange(4)] = rng.choices(b'09e-.,%:;"<\n \xff\0', k=rng.randrange(4))
        try:
            command = Command("start", parse(name, bytes(data)))
        except UserError as error:
            assert "\n" not in str(error)
        else:
            assert msgspec.json.decode(msgspec.json.encode(command), type=Command) == command
