"""What the dashboard costs: a class of 30, a crowd with no page open, and a page left open.

    python -m benchmarks.dashboard [--short]

It needs Chromium, and exits with 1 if a page that is left open grows or slows.
"""

import http.client
import json
import math
import shutil
import sys
import time
import tracemalloc
from types import SimpleNamespace
from urllib.parse import urlencode

from msgspec import structs

from stream_engine.coaching import plans
from stream_engine.dashboard.board import Board
from stream_engine.messages.coaching import Command
from tests.dashboard.gym import TV, Gym, chromium

PLAN = b"""
steps:
  - repeat: 60
    steps: [{duration: 2 min, power: 105%}, {duration: 3 min, power: 50%}]
"""
UNPACED = """
    const later = setTimeout;
    window.setTimeout = (job, ms) => later(job, ms == 200 ? 0 : ms);
"""


def coached(athletes):
    gym = Gym(athletes)
    for athlete in gym.live.lanes:
        gym.live.command(athlete, Command("start", plans.parse("plan.yaml", PLAN)))
    return gym


def ride_unseen(gym, seconds):
    """The messages of these seconds, which the dashboard is not given."""
    gym.live.outputs.remove(gym.dashboard)
    gym.messages = messages = []
    gym.ride(seconds)
    gym.messages = []
    gym.live.outputs.append(gym.dashboard)
    return messages


class Page:
    """A page that draws each frame as soon as it comes, and tells what that took."""

    def __init__(self, browser, gym, view):
        self._gym, self._page = gym, browser.new_page(**TV)
        self._tools = self._page.context.new_cdp_session(self._page)
        self._tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        self._page.add_init_script(UNPACED)
        with self._page.expect_request(lambda request: "tick=" in request.url):
            self._page.goto(f"{gym.url}/#/{view}")

    def watch(self, frames, every_s):
        """Ride on. Gives the page's CPU a frame in ms, and then its heap in MB and its nodes."""
        before_s = self._metrics()["ThreadTime"]
        for _ in range(frames):
            messages = ride_unseen(self._gym, every_s)
            with self._page.expect_request(lambda request: "tick=" in request.url):
                self._gym.call(lambda messages=messages: self._gym.dashboard.put(messages))
        frame_ms = 1000 * (self._metrics()["ThreadTime"] - before_s) / frames
        self._tools.send("HeapProfiler.collectGarbage")
        metrics = self._metrics()
        return frame_ms, metrics["JSHeapUsedSize"] / 1e6, metrics["Nodes"]

    def close(self):
        self._page.close()

    def _metrics(self):
        metrics = self._tools.send("Performance.getMetrics")["metrics"]
        return {metric["name"]: metric["value"] for metric in metrics}


def loop_ms(gym, ticks, paths):
    """The live loop's CPU a tick, while a page at each of `paths` asks for every frame."""
    pages = {path: {} for path in paths}
    connection = http.client.HTTPConnection("127.0.0.1", gym.port)
    for tick in range(ticks + 1):
        if tick == 1:  # the first frame is the whole ride
            start_s = gym.call(time.thread_time)
        gym.ride(1)
        for path, seen in pages.items():
            connection.request("GET", f"/api/{path}?{urlencode(seen)}")
            frame = json.load(connection.getresponse())
            if "edition" in frame:
                kept = seen if seen.get("edition") == frame["edition"] else {}
                rows = {name: kept.get(name, 0) + len(frame[name]) for name in ("trace", "beats")}
                pages[path] = {"own": "true", "edition": frame["edition"], **rows}
    connection.close()
    return 1000 * (gym.call(time.thread_time) - start_s) / ticks


def a_class(browser, ticks):
    with coached(30) as gym:
        gym.ride(300)
        phones = [f"riders/{athlete}" for athlete in gym.live.lanes]
        print("| 30 athletes, with the simulator | CPU, ms a second |\n| --- | --- |")
        for name, paths in [
            ("the engine, with no page open", []),
            ("with the wall", ["wall"]),
            ("with the wall and 30 phones", ["wall", *phones]),
        ]:
            print(f"| {name} | {loop_ms(gym, ticks, paths):.1f} |")
        page = Page(browser, gym, "class")
        print(f"| the wall, in the browser's main thread | {page.watch(ticks, 1)[0]:.1f} |\n")
        page.close()


def a_crowd(athletes, ticks):
    """Copies of one athlete's messages, for long enough that every ride is thinned."""
    with coached(1) as gym:
        seconds = [ride_unseen(gym, 1) for _ in range(ticks)]
    engine, ids = SimpleNamespace(data_dir=None), [f"a{number}" for number in range(athletes)]
    board, costs_s = Board(engine), []
    for second in seconds:
        messages = [structs.replace(message, athlete=a) for a in ids for message in second]
        start_s = time.thread_time()
        board.put(messages)
        costs_s.append(time.thread_time() - start_s)
    tracemalloc.start()
    board = Board(engine)
    for second in seconds:
        board.put(second)
    kept_kb = tracemalloc.get_traced_memory()[0] / 1000
    tracemalloc.stop()
    mean_us, worst_ms = 1e6 * sum(costs_s) / ticks / athletes, 1000 * max(costs_s)
    print(f"{athletes} athletes and no page: {mean_us:.1f} µs an athlete-second, ", end="")
    print(f"{worst_ms:.0f} ms in the worst tick, {kept_kb:.0f} kB an athlete.\n")


def left_open(browser, view, short):
    """True if the fourth hour is like the second, by when a ride has reached its full size."""
    frames_an_hour, most_slowing = (15, math.inf) if short else (360, 1.5)  # 15 are too few to time
    with coached(1 if view == "ride" else 4) as gym:
        gym.ride(1)
        page = Page(browser, gym, view)
        hours = [page.watch(frames_an_hour, 3600 // frames_an_hour) for _ in range(4)]
        page.close()
    for hour, (frame_ms, heap_mb, nodes) in enumerate(hours, 1):
        print(f"| {view} | {hour} | {frame_ms:.1f} | {heap_mb:.2f} | {nodes:.0f} |", flush=True)
    limits = zip(hours[3], hours[1], (most_slowing, 1.2, 1.1), strict=True)
    return all(last <= share * early for last, early, share in limits)


def main(short):
    with chromium(shutil.which("chromium")) as browser:
        a_class(browser, 10 if short else 60)
        a_crowd(*((100, 300) if short else (3000, 2400)))
        print("| view | hour | CPU a frame, ms | heap, MB | nodes |\n" + "| --- " * 5 + "|")
        views = ["ride"] if short else ["ride", "class"]
        steady = [left_open(browser, view, short) for view in views]
    sys.exit(None if all(steady) else "A page that was left open grew or slowed.")


if __name__ == "__main__":
    main("--short" in sys.argv)
