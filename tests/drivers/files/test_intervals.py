import numpy as np
import pytest

from stream_drivers.files import NoWorkout
from stream_drivers.readings import Channel
from tests.drivers.files import made
from tests.drivers.files.made import START_S, channel, local_date, parsed

RR_MS = made.intervals_ms(200, 980)
ENDS_S = np.cumsum(RR_MS) / 1000


def lines(header, row):
    rows = (
        row.format(
            i=i, ms=int(ms), s=ms / 1000, end=end, start=end - ms / 1000, date=local_date(end)
        )
        for i, (ms, end) in enumerate(zip(RR_MS, ENDS_S, strict=True))
    )
    return "\n".join([header, *rows, ""])


LISTS = {
    "Elite HRV": lines("", "{ms}"),
    "Kubios": lines(
        "# SIGNAL/SERIES EXPORT\n# Sampling rate:\tn/a\n# Comment: RR intervals", "{ms}.000"
    ),
    "seconds": lines("", "{s:.3f}"),
    "decimal commas": lines("", "{s}").replace(".", ","),
    "exponents": lines("rr", "{s:.4e}"),
    "thousands": lines("RR (ms)", "{ms:,}"),
    "title": lines("Morning RR intervals, 25 March\n", "{ms}"),
    "one line": ", ".join(f"{ms:.0f}" for ms in RR_MS),
    "trailing commas": lines("", "{ms},"),
    "numbered": lines("", "{i},{ms}"),
    "beat numbers": lines("beat,ibi", "{i},{ms}"),
    "beat times": lines("0", "{end:.3f}"),
    "time and RR": lines("", "{end:.3f} {s}"),
    "RR and time": lines("", "{ms};{end:.3f}"),
    "opening times": lines("time_s,rr_s", "{start:.3f},{s}"),
    "Polar Flow": lines("duration,offline", "{ms},false"),
    "Sensor Logger": lines("Phone timestamp;RR-interval [ms]", "{date:%Y-%m-%dT%H:%M:%S.%f};{ms}"),
    "OpenHRV": lines(
        "event,value,timestamp\nPacerRate,6.0,2024-03-25T09:59:00",
        "InterBeatInterval,{ms},{date:%Y-%m-%dT%H:%M:%S.%f}\nMeanHrv,412.5,{date:%Y-%m-%dT%H:%M:%S.%f}",
    ),
    "early FatMaxxer": lines("timestamp,rr", "{end:.3f},{ms},{i}980"),
    "the same, from pandas": lines("timestamp,rr", "{end:.3f},{ms}.0,{i}980.0"),
    "hrm": made.hrm(RR_MS.astype(int)),
}


@pytest.mark.parametrize("name", LISTS)
def test_every_list_gives_the_same_beats(tmp_path, name):
    log = parsed(tmp_path, LISTS[name])
    t_s, rr_ms = channel(log, Channel.RR_MS)
    assert rr_ms == RR_MS.tolist()
    assert t_s == pytest.approx(ENDS_S, abs=1e-5)
    assert (len(log.readings), log.warnings) == (200, ())
    assert log.duration_s == pytest.approx(ENDS_S[-1])


def test_an_impossible_interval_is_kept_and_takes_its_time(tmp_path):
    log = parsed(tmp_path, "800\n20000\n30\n810\n790\n")
    assert channel(log, Channel.RR_MS) == (
        [0.8, 20.8, 20.83, 21.64, 22.43],
        [800, 20000, 30, 810, 790],
    )


def test_other_numbers_are_not_taken_for_intervals(tmp_path):
    with pytest.raises(NoWorkout, match="--rr-unit"):
        parsed(tmp_path, "140\n141\n143\n")
    for text in (
        lines("time,altitude", "{i},{ms}"),
        lines("beat_s,class", "{end},V"),
        "0.5\n-0.1\n0.9\n-0.2\n0.4\n",
    ):
        with pytest.raises(NoWorkout):
            parsed(tmp_path, text)
    assert parsed(tmp_path, "140\n141\n143\n", rr_unit="ms").duration_s == 0.424


@pytest.mark.parametrize("header", ["time_min,rr_ms", '"time","RRi"'])
def test_an_even_grid_keeps_its_times(tmp_path, header):
    rows = "".join(f"{i / 100},{ms}\n" for i, ms in enumerate(RR_MS))
    grid = parsed(tmp_path, f"{header}\n{rows}")
    assert channel(grid, Channel.RR_MS)[0] == pytest.approx(0.6 * np.arange(200))
    assert len(grid.readings) == 200


def fatmaxxer(rr_ms, arrived_s):
    """It stamps a packet's first interval with the arrival, and adds the intervals from there."""
    text, stamp = "timestamp, rr, since_start \n\n", 0
    for i, ms in enumerate(rr_ms.astype(int)):
        same = i and arrived_s[i] == arrived_s[i - 1]
        stamp = stamp + int(rr_ms[i - 1]) if same else round(1000 * (START_S + arrived_s[i]))
        text += f"{stamp},{ms},{int(rr_ms[:i].sum())}\n"
    return text


def stamped(rr_ms, arrived_s):
    return "time,rr\n" + "".join(
        f"{START_S + t},{ms}\n" for t, ms in zip(arrived_s, rr_ms, strict=True)
    )


@pytest.mark.parametrize("write", [stamped, fatmaxxer])
@pytest.mark.parametrize("mean_ms", [330, 450, 800, 1150])
def test_a_dropout_does_not_shift_the_later_beats(tmp_path, write, mean_ms):
    rr_ms = made.intervals_ms(600, mean_ms)
    ends_s = np.cumsum(rr_ms) / 1000
    heard = (ends_s < 60) | (ends_s > 90)
    rr_ms, ends_s = rr_ms[heard], ends_s[heard]
    arrived_s = (
        np.ceil(ends_s)
        + np.random.default_rng(0).uniform(0, 0.12, 999)[np.ceil(ends_s).astype(int)]
    )
    log = parsed(tmp_path, write(rr_ms, arrived_s))
    t_s, values = channel(log, Channel.RR_MS)
    assert values == rr_ms.tolist()
    assert t_s == pytest.approx(ends_s, abs=1.1)
    resumes = np.argmax(ends_s > 90)
    assert channel(log, Channel.RR_BREAK)[0] == [t_s[resumes]]
    assert np.delete(np.diff(t_s) - rr_ms[1:] / 1000, resumes - 1) == pytest.approx(0, abs=1e-4)

    cut = parsed(tmp_path, write(rr_ms[arrived_s < 95], arrived_s[arrived_s < 95]))
    assert cut.readings.tolist() == log.readings[: len(cut.readings)].tolist()


def test_a_phone_that_stalls_loses_no_beats(tmp_path):
    arrived_s = np.where((ENDS_S > 100) & (ENDS_S < 112), 112, ENDS_S + np.arange(200) % 3 / 5)
    log = parsed(tmp_path, stamped(RR_MS, arrived_s))
    assert channel(log, Channel.RR_MS)[0] == pytest.approx(ENDS_S, abs=1e-4)
    assert len(log.readings) == 200


def test_intervals_that_outrun_the_clock_are_held_to_it(tmp_path):
    log = parsed(tmp_path, stamped(RR_MS * 1.1, ENDS_S))
    assert log.duration_s == pytest.approx(ENDS_S[-1], abs=2.2)
    assert (np.diff(log.readings["t_s"]) > 0.5).all()


@pytest.mark.parametrize("cell", ["500|490", "500 490", '"[500, 490]"', "500,490"])
def test_several_intervals_in_a_row(tmp_path, cell):
    log = parsed(
        tmp_path, "t_s,hr,rr\n0,120,\n" + "".join(f"{t},121,{cell}\n" for t in range(1, 30))
    )
    assert channel(log, Channel.RR_MS)[1] == [500, 490] * 29
    assert (log.duration_s, log.warnings) == (29, ())


def test_goldencheetahs_log_of_beats(tmp_path):
    log = parsed(tmp_path, lines("secs, hr, msecs", "{end:.3f}, 61, {ms}"))
    assert channel(log, Channel.RR_MS)[1] == RR_MS.tolist()
    assert channel(log, Channel.HR_BPM)[1] == [61] * 200


def test_what_an_optical_sensor_distrusts_is_a_break(tmp_path):
    rows = "".join(
        f"{end:.3f};{ms};{int(i == 5)}\n"
        for i, (end, ms) in enumerate(zip(ENDS_S, RR_MS, strict=True))
    )
    log = parsed(tmp_path, "time;PP-interval [ms];blocker\n" + rows)
    assert channel(log, Channel.RR_MS)[1] == np.delete(RR_MS, 5).tolist()
    assert channel(log, Channel.RR_BREAK)[0] == pytest.approx([ENDS_S[6]])
