"""The .erg and .mrc text format: points of minutes and power, joined by straight lines."""

import re

from stream_engine.coaching.plans.draft import NUMBER, Draft, located, number
from stream_engine.messages.plan import Plan, PlanStep, PowerTarget, PowerUnit

UNITS: dict[str, PowerUnit] = {"watts": "w", "percent": "ftp", "ftp": "ftp"}
SECTION = re.compile(r"\[\s*(end[\s_]*)?course[\s_]*(header|data|text)\s*\]", re.IGNORECASE)
COLUMNS = re.compile(r"minutes[\s,;]+(\w+)", re.IGNORECASE)
TEXT_ROW = re.compile(rf"({NUMBER})[\s,;]+(.*)")

Lines = list[tuple[str, str]]  # each with its place in the file


def read(file: str, data: bytes) -> Plan:
    sections = _sections(data.decode("utf-8-sig", errors="replace"))
    if "data" not in sections:
        raise ValueError("there is no [COURSE DATA] in it, or it is not saved as UTF-8")
    header = sections.get("header", [])
    pairs = (line.partition("=") for _, line in header)
    keys = {key.strip().lower(): value.strip() for key, _, value in pairs}
    unit = _unit(header + sections["data"][:1])
    draft = Draft()
    _add_points(draft, sections["data"], unit)
    for place, line in sections.get("text", []):
        with located(place):
            _add_text(draft, line)
    ftp_w = _ftp_w(keys.get("ftp", "")) if unit == "w" else None
    return draft.finish(file, description=keys.get("description", ""), ftp_w=ftp_w)


def _sections(text: str) -> dict[str, Lines]:
    sections: dict[str, Lines] = {}
    name = "header"
    for index, line in enumerate(text.splitlines(), 1):
        line = line.strip().rstrip(",; \t")  # a spreadsheet pads its rows
        if mark := SECTION.match(line.lstrip('"')):
            name = "" if mark[1] else mark[2].lower()
        elif line and not line.startswith((";", "#")):
            sections.setdefault(name, []).append((f"line {index}", line))
    if name == "data":
        raise ValueError("there is no [END COURSE DATA], so the file may be cut off")
    return sections


def _unit(lines: Lines) -> PowerUnit:
    for _, line in lines:
        if (columns := COLUMNS.match(line)) and columns[1].lower() in UNITS:
            return UNITS[columns[1].lower()]
    raise ValueError("its header needs the line MINUTES WATTS or MINUTES PERCENT")


def _ftp_w(text: str) -> float | None:
    with located("FTP"):
        ftp_w = number(text.partition(";")[0].lower().rstrip("w ") or "0")
        if ftp_w and not 20 <= ftp_w <= 1000:
            raise ValueError(f"{ftp_w:g} W is not between 20 and 1000")
    return ftp_w or None


def _add_points(draft: Draft, lines: Lines, unit: PowerUnit) -> None:
    last: tuple[float, float, PowerUnit] | None = None
    for place, line in lines:
        with located(place):
            if COLUMNS.match(line) or (point := _point(line, unit)) is None:
                continue
            if last and point[0] < last[0]:
                raise ValueError("time runs backwards; each row gives minutes since the start")
            if last and point[0] > last[0]:
                if point[2] != last[2]:
                    raise ValueError("a ramp cannot join watts and a percentage")
                power = PowerTarget(last[1], point[1], point[2])
                draft.add(PlanStep(round(point[0] - last[0], 3), power=power))
            last = point


def _point(line: str, unit: PowerUnit) -> tuple[float, float, PowerUnit] | None:
    """Seconds, value and unit; `None` for a lap marker."""
    cells = re.sub(r"(?<=\d) ?%", "% ", line).replace(";", " ").split()
    if len(cells) == 1:
        cells = cells[0].split(",")
        if len(cells) != 2:
            raise ValueError(f"{line[:40]!r} is not minutes and a power")
    minutes, value = cells[0].rstrip(","), cells[1].lower()
    if value == "lap":
        return None
    if value.endswith("%"):
        unit = "ftp"
    power = number(value.rstrip("%w"))
    return round(60 * number(minutes), 3), power / 100 if unit == "ftp" else power, unit


def _add_text(draft: Draft, line: str) -> None:
    if not (row := TEXT_ROW.match(line)):
        raise ValueError(f"{line[:40]!r} is not seconds and a message")
    # The last column is how long to show it, which is the screen's business.
    message = row[2].partition("\t")[0] if "\t" in line else re.sub(r"[ ,;]\d+$", "", row[2])
    draft.say(number(row[1]), message)
