"""Inputs for reports, and two ways to read a page: as a document, and in Chromium."""

import json
import math

import numpy as np
from lxml import html

from stream_drivers.readings import Activity, Channel, series
from stream_engine.session import Start
from stream_engine.store.recording import End, Head, Recorder, Tick

OFFLINE = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


def write_recording(path, readings, start=None, idle_s=0):
    """The readings as a live run would have kept them, and then `idle_s` with nobody there."""
    recorder, last_s = Recorder(path), math.ceil(readings["t_s"][-1])
    recorder.add(Head(start or Start(), "boot", 0))
    ends = readings["t_s"].searchsorted(np.arange(last_s + idle_s + 1), "right")
    for t_s, rows in enumerate(np.split(readings, ends[:-1])):
        recorder.add(Tick(t_s, rows.tobytes(), active=t_s <= last_s))
        if t_s % 3600 == 0:
            recorder.write(sync=False)
    recorder.add(End(idle=False))
    recorder.write(sync=False)
    recorder.close()
    return path


def of_intervals(rr_ms):
    t_s = np.cumsum(rr_ms) / 1000
    return Activity("beats.txt", series(Channel.RR_MS, t_s, rr_ms), float(t_s[-1]))


def resting_intervals(count, early_every=None):
    rr_ms = 800 + 20 * np.sin(np.arange(count)) + np.random.default_rng(0).normal(0, 5, count)
    if early_every:
        rr_ms[100:-1:early_every] -= 250
        rr_ms[101::early_every] += 250
    return rr_ms.round()


class Document:
    def __init__(self, page):
        self.main = html.fromstring(page[: page.index("</main>")])
        self.headings = self.main.xpath("//h2/text()")
        self.story = " ".join(self.main.xpath("//div[@class='story']/p/text()"))

    def section(self, heading):
        return self.main.xpath("//section[.//h2=$heading]", heading=heading)[0]

    def data(self, heading):
        """That of each figure and widget in a section."""
        return [json.loads(text) for text in self.section(heading).xpath(".//script/text()")]

    def table(self, heading):
        """The section's first table, by column, without the small print."""
        rows = self.section(heading).xpath("(.//table)[1]//tr")
        cells = [[(cell.text or "").strip() for cell in row] for row in rows]
        return {name: column for name, *column in zip(*cells, strict=True)}


def named(figure, name):
    trace = next(trace for trace in figure["traces"] if trace.get("name") == name)
    return np.array(trace["x"], float), np.array(trace["y"], float)


def launch(playwright, program):
    return playwright.chromium.launch(executable_path=program, args=OFFLINE)


def visit(browser, path, **options):
    """The open page, and a growing list of its errors and of its requests for anything else."""
    page, problems, address = browser.new_page(**options), [], path.as_uri()
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on(
        "console", lambda said: said.type in ("error", "warning") and problems.append(said.text)
    )
    page.on("request", lambda asked: asked.url != address and problems.append(asked.url))
    page.goto(address)
    return page, problems
