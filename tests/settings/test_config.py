from pathlib import Path

import pytest

from stream_drivers.errors import UserError
from stream_engine.settings.config import load

CLEAN = """\
athletes:
  me:
    sport: running
    thresholds: {ftp_w: 250.5}
    sensors:
      - {address: "AA:BB:CC:DD:EE:01", ecg: true}
"""


@pytest.fixture
def loaded(tmp_path):
    def write_and_load(text, encoding="utf-8"):
        (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
        return load(tmp_path / "c.yaml")

    return write_and_load


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("\n", "\r\n"),
        ("athletes", "\ufeff# mine\n\nAthletes"),
        ("running", "Running"),
        ("ftp_w", "FTP-W"),
        ("{ftp_w: 250.5}", "\n      ftp_w: 250,5"),
        ('"AA:BB:CC:DD:EE:01"', "aa-bb-cc-dd-ee-01"),
        ("true", "Yes"),
        ("    sport", "    name:\n    sport"),
    ],
)
def test_a_config_as_people_type_it_is_the_clean_one(loaded, clean, typed):
    assert loaded(CLEAN.replace(clean, typed)) == loaded(CLEAN) == loaded(CLEAN, "utf-16")


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (CLEAN.replace("sensors", "sensor"), "line 5: 'athletes.me.sensor'.*mean sensors"),
        (CLEAN.replace("250.5", "lots"), "line 4: 'athletes.me.thresholds.ftp_w'.*a number"),
        (CLEAN.replace("running", "ski"), "one of cycling, running, other"),
        (CLEAN.replace("EE:01", "EE"), "an address like"),
        (CLEAN.replace("  me", "  ../me"), "cannot be an athlete's ID"),
        (CLEAN + "    sport: other", "given twice"),
        (CLEAN + "  you: {sensors: [{address: aabbccddee01}]}", "listed twice"),
        ("athletes:\n\tme:", "spaces, not tabs"),
        ("broker: {url: 'mqtt://x', password: '${UNSET_SECRET}'}", "UNSET_SECRET.*not set"),
        ("[" * 100_000, "nested deeper"),
        ("#" * 1_000_001, "larger than"),
        ("athletes: &a {me: *a}", "unknown key"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_mistake_gets_one_line(loaded, text, told):
    with pytest.raises(UserError, match=rf"c\.yaml.*{told}") as error:
        loaded(text)
    assert "\n" not in str(error.value)


def test_text_that_looks_like_a_number_stays_text(loaded):
    config = loaded("athletes: {007: {name: 1.10, sensors: [{address: 12:34:56:01:02:03}]}}")
    assert config.athletes["007"].name == "1.10"
    assert config.sensors()[0].address == "12:34:56:01:02:03"


def test_a_secret_comes_from_the_environment_and_stays_with_its_broker(loaded, monkeypatch):
    monkeypatch.setenv("SECRET", "0123")
    config = loaded("broker:\n  url: mqtt://localhost\n  password: ${SECRET}")
    assert config.broker_settings().password == "0123"
    assert config.broker_settings("mqtt://127.0.0.2").password is None
    with pytest.raises(UserError) as error:
        loaded('broker:\n  password: "hunter2')
    assert "hunter2" not in str(error.value)


def test_folders_are_relative_to_the_file(loaded, tmp_path):
    assert loaded("data_dir: rides").data_path() == tmp_path / "rides"


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("config/*.yaml")), ids=str)
def test_each_example_loads(path, monkeypatch):
    monkeypatch.setenv("MQTT_PASSWORD", "secret")
    assert load(path).sensors()
