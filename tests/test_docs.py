import math
import re
import shlex
from pathlib import Path

import jsonschema
import msgspec
import pytest
import typer

import stream_engine
from docs import reference
from stream_engine import cli
from stream_engine.messages.schema import schemas
from tests.support import write_beats, write_ride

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
