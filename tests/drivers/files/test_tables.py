import random
import time
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_drivers.errors import UserError
from stream_drivers.files import NoWorkout
from stream_drivers.files.text import cells
from stream_drivers.readings import Channel
from tests.drivers.files import made
from tests.drivers.files.made import START_S, channel, parsed, table

ROWS = made.ride(130)
T_S, HR, POWER, _ = map(list, zip(*ROWS, strict=True))
CLOCK = "{date:%H:%M:%S}"

# name: (what stands above the rows, a row)
UNDATED = {
    "GoldenCheetah": ("secs, cad, hr, km, kph, nm, watts, alt", "{0},{3},{1},0.1,30.5,0,{2},4"),
    "PowerTap": (
        "Minutes, Torq (N-m),Km/h,Watts,Km,Cadence,Hrate,ID",
        "{minutes:.3f},0,8,{2},0,{3},{1},0",
    ),
    "Stages": (
        "Stages_Data\nMetric\nTime,Miles,MPH,Watts,HR,RPM",
        "{date:%M:%S},0.1,20.5,{2},{1},{3}",
    ),
    "Sufferfest": (
        "ticks,time,targetPower,power,heartRate,targetHeartRateZone",
        "7,{0},99,{2},{1},1",
    ),
    "Ergomo": ("ZEIT;POWER;RPM;SPEED;PULS\nL_SEC;WATT;RPM;KM/H;BPM", "{0};{2};{3};30,5;{1}"),
    "X-trainer": ("ver,4,113,848\ncol,time,pulse,rpm,watt,climb%", "{0},{1},{3},{2},0"),
    "Schwinn": (
        "Stage_Workout (min),Distance(km),Speed(km/h),Watts ,HR ,RPM ",
        "{minutes:.4f},0.1,30.5,{2},{1},{3}",
    ),
    "Computrainer": (
        "[USER DATA]\nLOWER HR=60\n[END USER DATA]\n\nms speed watts rpm hr KM ss_raw\n",
        "  {0}000   5.79  {2}  {3} {1}  0.0012" + "  0.00000" * 24,
    ),
    "zeroed start": ("\0" * 512 + "t_s,hr,power", "{0},{1},{2}"),
    "units below": ("Time,Heart rate,Power\nmin,bpm,W", "{minutes:.6f},{1},{2}"),
    "pandas": (",elapsed_time,heart_rate,power", "{0},{0}.0,{1}.0,{2}.0"),
    "numpy": ("# t hr power", "{0:.18e} {1:.18e} {2:.18e}"),
    "aligned": ("Time (s)   Heart rate (bpm)   Power (W)", "  {0:6}   {1:8}   {2:8}"),
    "milliseconds": ("time,bpm,watts", "{0}000,{1},{2}"),
    "bare minutes": ("time,hr,power", "{minutes:.5f},{1},{2}"),
    "kilowatts": ("Time [s]\tHR [bpm]\tPower [kW]", "{0}\t{1}\t0,{2:03}"),
    "spreadsheet": (
        '\ufeffsep=;\nMy ride: heart rate and power;;\n;;\n"TIME";"HR";"POWER"',
        '"{0},0";"{1}";"{2}"\r\n;;',
    ),
    "units in cells": ("Time|Pulse|Power", CLOCK + "|{1} bpm|{2} W"),
    "French": ("Temps (s);Fréquence cardiaque (bpm);Puissance (W)", "{0};{1};{2}"),
    "Finnish": ("Aika (s),Time,Syke (bpm),Teho (W),Max (W)", "0,{0},{1},{2},900"),
    "notes": ("t_s,note,hr,power", '{0},"one, ""two""\nthree",{1},{2}'),
    "timedelta": ("elapsed,hr,power", "0 days 00:{date:%M:%S},{1},{2}"),
    "m:ss from a spreadsheet": ("Time,Watts,HR", "{date:%M:%S}:00,{2},{1}"),
    "old Mac": ("t_s,hr,power", "{0},{1},{2}\r"),
}
DATED = {
    "Wahoo": (
        "Device,iPhone\ninterval,runningtime,hr_avg\n1,130,140\ntime,paused,hr_heartrate,pwr_instpwr",
        "{unix}.0,0,{1},{2}",
    ),
    "Wahoo with many laps": (
        f"Device,phone,model,key\n{made.local_date(0):Year,%Y,Month,%m,Day,%d,Hour,%H,Minute,%M}"
        ",Second,0,Battery,9\n\nsensor,present,model\npwr,yes,n/a\nhr,yes,n/a\n"
        "interval,starttime,runningtime,hravg\n"
        + "1,0.000000,456.038871,147.000000\n" * 30
        + "\ntime,pwr_instpwr,hr_heartrate,paused",
        "{0},{2}.000000,{1},0",
    ),
    "Wahoo SYSTM": ("timeOfDayTimestamp,heartRate,power,time", "{unix}000,{1},{2},{0}"),
    "iBike": (
        f"iBike,8,english\n{made.local_date(0):%Y,%m,%d,%H,%M,%S}\n\n180,500,0.4,10,1,0\n"
        "Speed (mph),Wind Speed (mph),Power (W),Heartrate (BPM),DFPM Power",
        "12.1,10.0,{2},{1},0",
    ),
    "Unix ms": ("timestamp,hr,power", "{unix}000,{1},{2}"),
    "Unix ns": ("time,hr,power", "{unix}000000000,{1},{2}"),
    "ISO": ("timestamp,hr,power", "{date:%Y-%m-%dT%H:%M:%S},{1},{2}"),
    "unnamed": (",hr,power", "{date:%Y-%m-%d %H:%M:%S},{1},{2}"),
    "German": ("Zeit;Herzfrequenz;Leistung", "{date:%d.%m.%Y %H:%M:%S};{1};{2}"),
    "American": ("Date,HR,Power", "{date:%m/%d/%Y %I:%M:%S %p},{1},{2}"),
    "British": ("Date/Time,HR,Power", "{date:%d/%m/%y %H:%M:%S},{1},{2}"),
    "words": ("time,hr,power", '"{date:%a, %d %b %Y %H:%M:%S}",{1},{2}'),
    "compact": ("time,hr,power", "{date:%Y%m%dT%H%M%S},{1},{2}"),
    "apart": ("Date,Time,HR,Power", "{date:%Y-%m-%d}," + CLOCK + ",{1},{2}"),
    "beside seconds": ("timestamp,secs,hr,power", "{date:%Y-%m-%d %H:%M},{0},{1},{2}"),
}


@pytest.mark.parametrize("name", [*UNDATED, *DATED])
def test_every_layout_gives_the_same_ride(tmp_path, name):
    ride = parsed(tmp_path, table(ROWS, *(UNDATED | DATED)[name]))
    assert channel(ride, Channel.HR_BPM) == (T_S, HR)
    assert channel(ride, Channel.POWER_W)[1] == pytest.approx(POWER)
    assert (ride.duration_s, ride.warnings) == (129, ())
    assert ride.start_unix_s == (START_S if name in DATED else None)


def test_polar_flow_gives_its_sport_and_day_first_date(tmp_path):
    above = (
        "Name,Sport,Date,Start time,Average heart rate (bpm),HR max\n"
        "A B,RUNNING,05-03-2024,10:00:00,130,190\nSample rate,Time,HR (bpm),Speed (km/h),Power (W),"
    )
    run = parsed(tmp_path, table(ROWS, above, ",00:{date:%M:%S},{1},18.0,,"))
    assert (run.sport, run.start_unix_s) == ("running", datetime(2024, 3, 5, 10).timestamp())
    assert channel(run, Channel.SPEED_M_S)[1] == pytest.approx([5] * 130)
    assert channel(run, Channel.POWER_W) == ([], [])


@pytest.mark.parametrize(
    "below",
    ["Ride_Totals\nTime,0:57:44\nHR_Avg,149\n", "Mean,140,200,80\n", "lap,time,max\n1,60,7\n"],
)
def test_totals_and_other_tables_below_are_left_out(tmp_path, below):
    ride = parsed(tmp_path, table(ROWS) + below)
    assert (channel(ride, Channel.HR_BPM), ride.warnings) == ((T_S, HR), ())


def test_a_stages_bike_that_wrote_no_header(tmp_path):
    text = "".join(f"{t // 60}:{t % 60:02},0.01,18.5,{w},{hr},{rpm}\n" for t, hr, w, rpm in ROWS)
    ride = parsed(tmp_path, text + "Ride_Totals\nTime,0:02:09\nWatts_Avg,142\n")
    assert channel(ride, Channel.HR_BPM) == (T_S, HR)
    assert channel(ride, Channel.POWER_W) == (T_S, POWER)
    assert "Stages" in ride.warnings[0]
    with pytest.raises(NoWorkout, match="no header"):
        parsed(tmp_path, text.replace(",0.01,", ",412,"))


def test_rows_with_no_times_fill_the_stated_duration(tmp_path):
    header = "RIDE DATA,\nPower, RPM, HR, DISTANCE,"
    above = f"RIDE SUMMARY,\nTotal Time, 6.5, Minutes,\nAVG Power, 177,\nAVG HR, 0,\n\n{header}"
    row = "{2},{3},{1},0.01,"
    text = table(ROWS[:60], above, row) + table(ROWS[60:], header, row)
    assert channel(parsed(tmp_path, text), Channel.HR_BPM) == ([3 * t for t in T_S], HR)
    with pytest.raises(UserError, match="--sample-rate"):
        parsed(tmp_path, table(ROWS[:100], above, row).replace("6.5", "5.9"))


def test_rows_are_put_in_order(tmp_path):
    for rows in (ROWS[::-1], random.Random(1).sample(ROWS, len(ROWS))):
        for layout in (("t_s,hr", "{0},{1}"), DATED["ISO"], UNDATED["Stages"]):
            assert channel(parsed(tmp_path, table(rows, *layout)), Channel.HR_BPM) == (T_S, HR)


@pytest.mark.parametrize(
    "times",
    [
        ["23:59:58", "23:59:59", "00:00:00", "00:00:01", "00:00:02"],
        ["11:59:58 AM", "11:59:59 AM", "12:00:00 PM", "12:00:01 PM", "12:00:02 PM"],
        ["11:59:58 PM", "11:59:59 PM", "12:00:00 AM", "12:00:01 AM", "12:00:02 AM"],
        ["59:58.0", "59:59.0", "00:00.0", "00:01.0", "00:02.0"],
        ["23:58", "23:59", "24:00:00", "24:01:00", "24:02:00"],
        ["59:58", "59:59", "1:00:00", "1:00:01", "1:00:02"],
        [
            f"2024-10-27T02:{x}"
            for x in ("59:58+02:00", "59:59+02:00", "00:00+01:00", "00:01+01:00", "00:02+01:00")
        ],
        [f"{45376.5 + i / 86400:.9f}" for i in range(5)],
    ],
)
def test_clocks_run_on(tmp_path, times):
    ride = parsed(tmp_path, "time,hr\n" + "".join(f"{t},99\n" for t in times))
    assert channel(ride, Channel.HR_BPM)[0] == [0, 1, 2, 3, 4]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs a time zone that can be set")
def test_local_times_run_through_both_changes_of_summer_time(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        rides = [
            parsed(
                tmp_path,
                table([[change_s - START_S - 60 + r[0], *r[1:]] for r in ROWS], *DATED["ISO"]),
            )
            for change_s in (1_711_846_800, 1_729_990_800)
        ]
    time.tzset()
    assert [channel(ride, Channel.HR_BPM)[0] for ride in rides] == [T_S, T_S]


def test_a_stopwatch_that_restarts_runs_on(tmp_path):
    ride = parsed(tmp_path, table([[t % 50, *rest] for t, *rest in ROWS]))
    assert channel(ride, Channel.HR_BPM) == (T_S, HR)


def test_a_day_in_doubt_is_not_guessed(tmp_path):
    text = table(ROWS, "time,hr", "01/02/2024 " + CLOCK + ",{1}")
    ride = parsed(tmp_path, text)
    assert (ride.start_unix_s, ride.duration_s) == (None, 129)
    assert "--date-order" in ride.warnings[0]
    for order, month in (("dmy", 2), ("mdy", 1)):
        assert (
            datetime.fromtimestamp(parsed(tmp_path, text, date_order=order).start_unix_s).month
            == month
        )
    past_midnight = parsed(tmp_path, "time,hr\n01/02/2024 23:59:59,90\n02/02/2024 00:00:00,91\n")
    assert past_midnight.start_unix_s == datetime(2024, 2, 1, 23, 59, 59).timestamp()


@pytest.mark.parametrize(
    ("layout", "option", "hint"),
    [
        (("time,hr", "0.{0:03},{1}"), "--time-unit", {"time_unit": "h"}),
        (("hr,power", "{1},{2}"), "--sample-rate", {"sample_rate_hz": 1 / 3.6}),
        (("time,hr", "{date:%Y-%m-%d %H:%M},{1}"), "--sample-rate", {"sample_rate_hz": 1 / 3.6}),
    ],
)
def test_the_message_names_the_option_that_settles_it(tmp_path, layout, option, hint):
    with pytest.raises(UserError, match=option):
        parsed(tmp_path, table(ROWS, *layout))
    assert parsed(tmp_path, table(ROWS, *layout), **hint).duration_s == pytest.approx(129 * 3.6)
    assert parsed(tmp_path, table(ROWS), **hint).duration_s == 129  # a clear file ignores it


def test_unquoted_decimal_commas_between_commas_are_refused(tmp_path):
    with pytest.raises(UserError, match="more cells than its header"):
        parsed(tmp_path, table(ROWS, "time,power,hr", "{0},{2},5,{1}"))


@pytest.mark.parametrize("wild_s", [-1e9, 40_000, 1e9])
@pytest.mark.parametrize("row", [0, 60, 129])
def test_one_wild_time_costs_one_row(tmp_path, row, wild_s):
    rows = [[wild_s if i == row else t_s, *rest] for i, (t_s, *rest) in enumerate(ROWS)]
    ride = parsed(tmp_path, table(rows))
    if (row, wild_s) == (129, 40_000):  # it cannot be told from a pause
        assert (ride.duration_s, ride.warnings) == (40_000, ())
    else:
        assert channel(ride, Channel.HR_BPM)[1] == HR[:row] + HR[row + 1 :]
        assert ride.duration_s <= 129
        assert "left out 1 row" in ride.warnings[0]


def test_too_long_a_session_is_refused_and_a_diary_is_no_workout(tmp_path):
    with pytest.raises(UserError, match="limit for one session is 14"):
        parsed(tmp_path, table([[t + 3e6 * (t > 60), *rest] for t, *rest in ROWS]))
    with pytest.raises(NoWorkout, match="24 hours apart"):
        parsed(
            tmp_path,
            table([[t * 86400, 50] for t in T_S], "Date,Heart rate", "{date:%Y-%m-%d},{1}"),
        )


def test_what_is_left_out_is_said(tmp_path):
    assert "'1x0'" in parsed(tmp_path, "t_s,hr\n0,99\n1,1x0\n2,NA\n").warnings[0]
    assert "no time" in parsed(tmp_path, "t_s,hr\n0,99\n,98\n2,97\n").warnings[0]
    cut = parsed(tmp_path, table(ROWS)[:-9])
    assert (cut.duration_s, cut.warnings) == (128, ("cut off; read up to the cut",))


def numbers(texts):
    return cells.split("\n".join(texts).encode(), ";", [0])[0].numbers.tolist()


@given(st.lists(st.floats(-1e9, 1e9).map(lambda x: round(x, 9)), min_size=1))
def test_numbers_agree_with_python(values):
    for spell in (repr, "{:.12e}".format, lambda x: f" {x:.9f} ".replace(".", ",")):
        assert numbers(map(spell, [*values, 5000.5]))[:-1] == pytest.approx(values, rel=1e-12)


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["987", "1,004", "1.114"], [987, 1004, 1114]),
        (["0,987", "1,004", "1"], [0.987, 1.004, 1]),
        (["0", "212.345", "250"], [0, 212.345, 250]),
        (
            ["1,234.5", "1.234,5", "1 234", "1'234.5", "1.234.567"],
            [1234.5, 1234.5, 1234, 1234.5, 1234567],
        ),
        (["+5", "−5", '"5"', "５", ".5"], [5, -5, 5, 5, 0.5]),
    ],
)
def test_spellings_of_numbers(texts, values):
    assert numbers(texts) == values


def test_what_is_no_number():
    assert np.isnan(numbers(["1.2.2024", "1e999", "inf", "--", "1:30", "5-3"])).all()


def test_ecg_logs(tmp_path):
    uv = made.ecg_uv(1460)
    packets = "".join(
        f"{599_000_000_000_000_000 + round(i // 73 * 73e9 / 130)},{v}\n" for i, v in enumerate(uv)
    )
    bare = "".join(f"{v}\n" for v in uv)
    for text, hints in (
        (made.sensor_logger_ecg(1460), {}),
        ("timestamp,yV\n" + packets, {}),
        ("time,ecg\n" + "".join(f"{i / 130:.6f},{v / 1000}\n" for i, v in enumerate(uv)), {}),
        ("Name,A\nSample Rate,130 hertz\n\nLead,Lead I\nUnit,µV\n\n" + bare, {}),
        (bare, {"sample_rate_hz": 130, "ecg_unit": "uv"}),
    ):
        ecg = parsed(tmp_path, text, **hints)
        t_s, mv = channel(ecg, Channel.ECG_MV)
        assert ecg.ecg_hz == 130
        assert t_s == pytest.approx(np.arange(1460) / 130, abs=1e-5)
        assert mv == pytest.approx(uv / 1000)
    assert parsed(tmp_path, made.sensor_logger_ecg(200)).start_unix_s == START_S


def test_hrm_samples(tmp_path):
    lines = [f"{hr}\t360\t{rpm}\t410\t{power}\t12857" for _, hr, power, rpm in ROWS]
    ride = parsed(tmp_path, made.hrm(lines, 5, "SMode=111111100"))
    assert channel(ride, Channel.POWER_W) == ([5 * t for t in T_S], POWER)
    assert channel(ride, Channel.SPEED_M_S)[1][0] == pytest.approx(10)
    assert ride.start_unix_s == START_S
    slow = parsed(tmp_path, made.hrm([100, 110, 120], 15, "Mode=000"))
    assert channel(slow, Channel.HR_BPM) == (
        [0, 5, 10, 15, 20, 25, 30],
        [100] * 3 + [110] * 3 + [120],
    )


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#VALUE!", "#NAME?"])
def test_a_spreadsheets_error_in_the_first_column_is_no_comment(tmp_path, error):
    rows = ["t_s,hr_bpm", "0,120", "# GO!", "#LAP 2,99", "1,121", f"{error},122", "3,123"]
    activity = made.parsed(tmp_path, "\n".join([*rows, ""]))
    assert activity.readings["value"].tolist() == [120, 121, 123]
    assert activity.warnings == ("left out 1 row(s) with no time that can be read",)
