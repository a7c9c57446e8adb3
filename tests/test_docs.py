import math
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import jsonschema
import msgspec
import pytest
import typer

import stream_engine
from docs import reference
from stream_engine import cli
from stream_engine.messages.schema import schemas
from stream_engine.outputs.export import export
from stream_engine.settings.config import Config, load
from stream_engine.store.athlete import AthleteStore
from tests.drivers.files import made
from tests.mosquitto import Mosquitto
from tests.support import cli as run
from tests.support import simulated, write_beats, write_ride

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_ride(tmp_path / "ride.csv")
    write_beats(tmp_path / "beats.txt")
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


def examples(page):
    """The commands that need no sensor, systemd or cluster; those have tests of their own."""
    pattern = (
        r"^(?:    |uv run )?stream-engine ((?:demo|replay|fit|report|export|history)\b[^#>\n]*)"
    )
    return [
        line
        for line in re.findall(pattern, page.read_text("utf-8"), re.M)
        if "--cluster" not in line
    ]


@pytest.fixture
def desk(tmp_path):
    """The files that the examples name."""
    for name in ("beats.txt", "morning-rr.txt"):
        write_beats(tmp_path / name)
    write_ride(tmp_path / "ride.csv")
    (tmp_path / "ride.tcx").write_text(made.tcx(made.ride(60)))
    export(simulated(0, 1900), tmp_path / "ride.fit")
    (tmp_path / "cohort").mkdir()
    with zipfile.ZipFile(tmp_path / "strava-export.zip", "w") as archive:
        for seed in (1, 2):
            write_beats(tmp_path / f"cohort/{seed}.txt", seed)
            archive.write(write_ride(tmp_path / "other.csv", seed), f"activities/{seed}.csv")
    shutil.copytree(ROOT / "config", tmp_path / "config")
    return tmp_path


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_command_examples_run(page, desk, tool):
    with Mosquitto(desk, tool("mosquitto")) as broker:
        for line in examples(page):
            line = line.replace("mqtt://localhost", broker.url)
            if key := re.search(r"\b[0-9a-f]{8}\b", line):
                line = line.replace(
                    key[0], AthleteStore(Config().data_path(), "me").sessions()[0].key
                )
            if line.startswith("demo") or "--speed" in line:
                line += " --speed inf" + " --duration 5 --port 0" * line.startswith("demo")
            run(*shlex.split(line), cwd=desk)


def test_the_config_examples_load(monkeypatch, tmp_path):
    monkeypatch.setenv("MQTT_PASSWORD", "secret")
    for block in (block for page in PAGES for block in blocks(page, "yaml")):
        if not block.startswith("# An automation"):  # Home Assistant's, not ours
            (tmp_path / "config.yaml").write_text(block)
            assert load(tmp_path / "config.yaml") != Config()


@each_page
def test_the_commands_use_options_that_exist(page):
    commands = typer.main.get_command(cli.build()).commands
    for line in re.findall(
        r"(?:^|run |`)stream-engine ([a-z][^`|#>\n]*)", page.read_text("utf-8"), re.M
    ):
        name, *words = shlex.split(line.rstrip("\\"))
        if options := {word.split("=")[0] for word in words if word.startswith("--")} - {"--help"}:
            assert options <= {
                o for p in commands[name].params for o in p.opts + p.secondary_opts
            }, line


@each_page
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_references_are_those_of_the_types():
    for name, text in reference.files().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run python -m docs.reference"


async def test_messages_meet_their_schemas():
    validators = {kind: jsonschema.Draft202012Validator(s) for kind, s in schemas().items()}
    async for message in stream_engine.demo(speed=math.inf, duration_s=700):
        if message.kind != "state" or message.seq % 20 == 0:
            validators[message.kind].validate(msgspec.json.decode(msgspec.json.encode(message)))
    assert not validators["state"].is_valid({"kind": "state"})
