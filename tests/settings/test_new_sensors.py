import pytest

from stream_drivers.errors import UserError
from stream_engine.settings import typed_yaml
from stream_engine.settings.athlete import SensorSettings
from stream_engine.settings.config import Config
from stream_engine.settings.new_sensors import add_sensors

OLD, NEW = "AA:BB:CC:DD:EE:01", "AA:BB:CC:DD:EE:02"
STRAP = [(SensorSettings(NEW, "hci1"), 'HRM "x": #1')]
FULL = f"""# Ours
athletes:
    me:
        sensors:
        - address: {OLD}  # the pedals
          double_power: true

        # From the last test
        thresholds: {{ftp_w: 250}}
    you:
        name: Zoë
broker:
    url: mqtt://localhost
    username: me
    password: ${{ONLY_THE_SERVICE_KNOWS}}
"""


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ufeff",
        "# only a comment",
        "idle_limit_s: 600",
        "athletes:\nidle_limit_s: 600\n",
        "athletes:\n  you:\n    name: You\n",
        "athletes:\n  me:  # mine\n",
        "athletes:\n  me:\n    sensors:  # soon\n    name: Me\n",
        FULL,
        "\ufeff" + FULL.replace("\n", "\r\n"),
    ],
)
def test_adds_at_the_end_of_the_list_and_keeps_every_line(text):
    edited = add_sensors("c.yaml", text.encode(), "me", STRAP)
    config = typed_yaml.parse("c.yaml", edited, Config, {"ONLY_THE_SERVICE_KNOWS": "x"})
    assert config.athletes["me"].sensors[-1] == STRAP[0][0]
    kept = iter(edited.decode("utf-8-sig").splitlines())
    assert all(line in kept for line in text.lstrip("\ufeff").splitlines())
    assert edited.count(b"\r") in (0, edited.count(b"\n"))
    assert add_sensors("c.yaml", edited, "me", STRAP) == edited


def test_an_empty_list_is_filled():
    edited = add_sensors("c.yaml", b"athletes:\n  me:\n    sensors: []\n", "me", STRAP)
    assert typed_yaml.parse("c.yaml", edited, Config).sensors() == [STRAP[0][0]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"athletes: {{me: {{sensors: [{{address: '{OLD}'}}]}}}}", f"add {NEW} to it by hand"),
        (f"shared_sensors:\n- address: {NEW.lower()}\n", "somebody else"),
        ("athletes: [", "not valid YAML"),
    ],
)
def test_refuses_what_it_cannot_do_safely(text, cause):
    with pytest.raises(UserError, match=cause):
        add_sensors("c.yaml", text.encode(), "me", STRAP)
