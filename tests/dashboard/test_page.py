"""The page, in Chromium, on a live loop."""

import contextlib
import http.server
import re
import threading

from msgspec.structs import replace
from playwright.sync_api import expect

from stream_engine.coaching import plans
from stream_engine.messages import Cue
from stream_engine.messages.coaching import Command
from stream_engine.settings.coaching import Thresholds
from stream_engine.settings.dashboard import DashboardSettings
from tests.dashboard.gym import PHONE, PLAN, Gym, sharing_a_bike, with_settings

MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
INK = """(canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    .data.filter((value, index) => index % 4 == 3 && value).length"""


def part(page, name):
    return page.locator(f"[data-id={name}]")


def press(page, name):
    """A button that orders something, and the engine's answer."""
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.get_by_role("button", name=name, exact=True).click()


def upload(page, data, name="plan.yaml"):
    part(page, "file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})


def start(page, data=PLAN):
    page.get_by_role("button", name="Choose a plan").click()
    upload(page, data)
    expect(part(page, "start")).to_be_enabled()
    press(page, "Start")


def heard(page, text):
    expect(page.locator("#voice")).to_have_text("Voice on")
    for _ in range(600):
        if text in page.evaluate("spoken"):
            return True
        page.wait_for_timeout(100)
    return False


def test_a_coached_workout_from_start_to_end_and_its_report(visit, tmp_path):
    with Gym(folder=tmp_path, change=lambda config: replace(config, idle_limit_s=10)) as gym:
        page = visit(gym.url)
        expect(part(page, "cue")).to_contain_text("Put on a strap")
        page.locator("#voice").click()
        start(page)
        expect(page.locator("#notice")).to_contain_text("It starts with the ride of demo-1")
        gym.ride(5)
        expect(part(page, "clockTitle")).to_have_text("Warm up")
        assert heard(page, "Warm up: 1 minute, 100 watts")

        gym.ride(65)
        state = gym.of("state")[-1]
        expect(part(page, "clockTitle")).to_have_text("Hard")
        expect(part(page, "hr")).to_have_text(f"{state.hr_bpm:.0f}")
        expect(part(page, "power")).to_have_text(f"{state.power_w:.0f}")
        expect(part(page, "clock")).to_have_text(f"1:{state.plan.step_left_s - 60:02.0f}")
        expect(part(page, "cadenceNote")).to_have_text("target 90–100")

        gym.ride(115)
        expect(part(page, "clockNote")).to_contain_text("ready at 50%")
        expect(part(page, "odd")).to_contain_text("An early beat")
        for chart in ("trace", "profile", "bout", "dial"):
            assert part(page, chart).evaluate(INK) > 1000
        while gym.of("state")[-1].plan:
            gym.ride(5)
        assert heard(page, "Workout complete")
        expect(part(page, "planName")).to_have_text("No plan is running")

        page.get_by_role("link", name="Sensors").click()
        press(page, "Let go of all sensors")
        gym.ride(20)
        page.get_by_role("link", name="Ride").click()
        expect(part(page, "cue")).to_contain_text("Session finished")
        while list(tmp_path.glob("*/recordings/*.open")):
            gym.ride(1)
        page.get_by_role("link", name="Sessions").click()
        page.get_by_role("link", name="Report").click()
        expect(page.locator(".js-plotly-plot svg").first).to_be_visible()


def test_a_plan_is_drawn_though_some_steps_have_no_power(visit):
    plan = PLAN + b"  - {duration: 1 min}\n  - {duration: 1 min, heart_rate: 130}\n"
    with Gym() as gym:
        gym.live.command("demo-1", Command("start", plans.parse("plan.yaml", plan)))
        gym.ride(5)
        page = visit(gym.url)
        expect(part(page, "clockTitle")).to_have_text("Warm up")
        assert part(page, "profile").evaluate(INK) > 1000


def test_the_controls_on_a_phone(visit):
    with Gym() as gym:
        gym.live.command("demo-1", Command("start", plans.parse("plan.yaml", PLAN)))
        gym.ride(10)
        page = visit(gym.url, PHONE)

        def plan_after(button):
            press(page, button)
            gym.ride(1)
            return gym.of("state")[-1].plan

        assert plan_after("Harder").target_power_w == 105
        expect(part(page, "planNote")).to_contain_text("intensity 105%")
        assert plan_after("Easier").target_power_w == 100
        assert plan_after("+1 min").step_left_s > 100
        assert plan_after("Pause").paused
        assert not plan_after("Resume").paused
        assert plan_after("Skip").step == 2
        expect(part(page, "clockTitle")).to_have_text("Hard")
        assert part(page, "stop").bounding_box()["y"] < 844 - 40
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        part(page, "stop").click()
        assert plan_after("Sure?") is None


def test_stale_data_is_shown_as_stale_and_the_ride_comes_back(visit):
    with Gym() as gym:
        gym.ride(200)
        page = visit(gym.url)
        expect(part(page, "hr")).to_have_text(re.compile(r"\d+"))

        page.context.set_offline(True)
        expect(page.locator("#offline")).to_be_visible()
        expect(part(page, "hr")).to_have_text("–")
        gym.ride(100)
        page.context.set_offline(False)
        expect(part(page, "clock")).to_have_text("4:59")
        expect(page.locator("#offline")).to_be_hidden()
        picture = part(page, "trace").evaluate("canvas => canvas.toDataURL()")
        page.reload()
        expect(part(page, "clock")).to_have_text("4:59")
        assert part(page, "trace").evaluate("canvas => canvas.toDataURL()") == picture

        gym.call(lambda: gym.rig.release(True))
        gym.ride(8)
        expect(part(page, "cue")).to_contain_text(re.compile("lost|No sensor"))
        expect(part(page, "hr")).to_have_text("–")
        expect(part(page, "power")).to_have_text("–")


def test_another_device_needs_the_token_once(visit, tmp_path):
    with Gym(folder=tmp_path, settings=DashboardSettings(network=True)) as gym:
        gym.ride(5)
        own = visit(f"{gym.url}/#/phone")
        expect(part(own, "code")).to_be_visible()
        fragment = part(own, "link").inner_text().partition("#")[2]
        url = f"http://gateway.test:{gym.port}/"
        phone = visit(url, PHONE)
        part(phone, "token").fill("wrong")
        phone.get_by_role("button", name="Open").click()
        expect(phone.locator("#notice")).to_contain_text("not this dashboard's token")
        phone.goto(f"{url}#{fragment}")
        expect(part(phone, "clock")).to_have_text("0:04")
        assert phone.url == url
        phone.locator("#voice").click()
        expect(phone.locator("#notice")).to_contain_text("Auto-Lock")  # plain HTTP has no wake lock
    expect(phone.locator("#offline")).to_be_visible()
    with Gym(folder=tmp_path, settings=DashboardSettings(network=True), port=gym.port) as again:
        again.ride(8)
        expect(part(phone, "clock")).to_have_text("0:07")
        phone.reload()
        expect(part(phone, "clock")).to_have_text("0:07")


def test_another_sites_page_can_neither_read_nor_drive_it(visit):
    attempt = """async (url) => {
        const body = JSON.stringify({command: {action: "release"}});
        await fetch(url + "/api/sensors", {method: "POST", mode: "no-cors", body}).catch(() => {});
        return fetch(url + "/api/wall").then(() => "read", () => "refused");
    }"""
    with Gym() as gym, other_site() as url:
        page = visit(url)
        assert page.evaluate(attempt, gym.url) == "refused"
        assert not gym.live.released
        visit.faults.clear()  # the browser's own complaints


def test_markup_in_a_name_stays_text(visit):
    plan = f'name: "{MARKUP}"\nsteps:\n- {{name: "{MARKUP}", duration: 1 min, power: 90 W}}'
    with Gym(2, change=with_settings("demo-1", name=MARKUP)) as gym:
        gym.ride(3)
        page = visit(gym.url)
        start(page, plan.encode())
        gym.ride(2)
        expect(part(page, "planName")).to_have_text(MARKUP)
        expect(part(page, "name").first).to_have_text(MARKUP)
        page.locator(".tile").first.click()
        for name in ("clockTitle", "planName", "cue"):
            expect(part(page, name)).to_contain_text(MARKUP)
        page.get_by_role("link", name="Sensors").click()
        expect(part(page, "owner").first).to_have_text(MARKUP)
        assert page.locator("body script, img[src=x]").count() == 0
        assert page.evaluate("window.ran") is None


def test_a_class_starts_together_and_its_speaker_keeps_odd_beats_private(visit):
    in_shares = PLAN.replace(b"100 W", b"50%")
    with Gym(3, change=with_settings("demo-3", thresholds=Thresholds())) as gym:
        gym.ride(100)
        page = visit(gym.url)
        page.locator("#voice").click()
        page.get_by_role("button", name="Choose a plan").click()
        upload(page, b"steps: 3")
        expect(part(page, "problem")).to_contain_text("plan.yaml")
        part(page, "close").click()
        start(page, in_shares)
        expect(part(page, "problem")).to_contain_text("demo-3: This plan needs ftp_w")
        part(page, "close").click()
        gym.ride(1)
        assert heard(page, "demo-1, demo-2: Warm up")

        session_id = gym.of("session")[0].session_id
        odd = Cue("demo-1", session_id, cue="odd_beats", text="Odd", priority=2, private=True)
        gym.call(lambda: gym.dashboard.put([odd]))
        press(page, "Pause")
        gym.ride(1)
        assert heard(page, "demo-1, demo-2: Paused")
        assert not any("Odd" in text for text in page.evaluate("spoken"))
        assert [gym.of("state", f"demo-{n}")[-1].plan.paused for n in (1, 2)] == [True, True]

        page.locator(".tile").first.click()
        expect(part(page, "rhythm")).to_have_text("Kept private")
        page.get_by_role("button", name="This is my own screen").click()
        expect(part(page, "odd")).to_contain_text("An early beat")


def test_a_shared_bike_is_given_and_all_sensors_are_let_go(visit):
    with Gym(2, change=sharing_a_bike) as gym:
        gym.ride(5)
        page = visit(f"{gym.url}/#/sensors", PHONE)
        for rider, has_power in (("demo-1", True), ("Nobody's", False)):
            with page.expect_response(lambda response: response.request.method == "POST"):
                part(page, "rider").first.select_option(label=rider)
            gym.ride(6)
            assert (gym.of("state")[-1].power_w is not None) == has_power
        press(page, "Let go of all sensors")
        gym.ride(2)
        expect(page.locator("li", has_text="let go")).to_have_count(6)
        press(page, "Take them up again")
        gym.ride(15)
        expect(page.locator("li", has_text="connected")).to_have_count(6)
        expect(page.locator("#released")).to_be_hidden()


@contextlib.contextmanager
def other_site():
    """An empty page, on another port."""

    class Empty(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<p>Hello")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Empty) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
