// One rider: the numbers, the plan, and the charts of the ride so far.

import { drawBout, drawDial } from "./beats.js";
import { drawProfile, drawTrace } from "./charts.js";
import { addControls } from "./controls.js";
import { keepRows, make, mark, write, writeEach } from "./dom.js";
import { say } from "./voice.js";
import { clock, describeSensor, line, number, phrase, span, stepName } from "./words.js";

const LIMITS = {
  ceiling: "at the ceiling",
  cadence: "eased: spin up",
  stale_heart_rate: "held: no heart rate",
  irregular_rhythm: "held: uneven beats",
};
const RHYTHMS = {
  regular: "Regular",
  irregular: "Uneven",
  no_intervals: "This sensor gives no beats",
  warming_up: "Listening…",
  smoothed_intervals: "This sensor smooths its beats",
  noise: "Too noisy to tell",
};
const ODD_BEATS = {
  premature: "An early beat",
  ventricular: "An early beat of another shape",
  pause: "A pause",
  missed: "The sensor missed a beat",
  extra: "The sensor added a beat",
};
// Label, field of `state`, unit, decimals, and what to divide by.
const METRICS = [
  ["Ride time", "t_s"],
  ["vs expected", "hr_excess_bpm", "bpm"],
  ["Weighted", "weighted_power_w", "W"],
  ["Intensity", "intensity", "", 2],
  ["Load", "load"],
  ["W′ balance", "w_prime_balance_j", "kJ", 1, 1000],
  ["60 s recovery", "recovery_60s_bpm", "bpm"],
  ["DFA α1", "dfa_alpha1", "", 2],
  ["RMSSD", "rmssd_ms", "ms"],
];

export function riderView(parts, { athlete, athletes, reopen }) {
  const own = athletes.length === 1 || localStorage.own === athlete.id;
  const showControls = addControls(parts.planCard, athlete.id);
  let ride = { edition: "", trace: [], beats: [], odd_beats: [], profile: [], sensors: [] };
  let whole = false;

  function draw() {
    const state = ride.state ?? {};
    showNumbers(parts, ride, state);
    showClock(parts, ride, state);
    showCue(parts, ride);
    showPlan(parts, ride);
    showControls(ride.plan ? [ride.plan] : []);
    showBout(parts, ride, state);
    showRhythm(parts, ride, state);
    showMetrics(parts.metrics, state);
    showSensors(parts.sensors, ride.sensors);
    drawTrace(parts.trace, ride, whole);
    drawProfile(parts.profile, ride);
    drawBout(parts.bout, ride);
    drawDial(parts.dial, ride);
  }

  parts.span.onclick = () => {
    whole = !whole;
    write(parts.span, whole ? "Last 10 min" : "Whole ride");
    draw();
  };
  parts.own.hidden = athletes.length === 1;
  parts.own.textContent = own ? "Hide: others can see" : "This is my own screen";
  parts.own.onclick = () => {
    localStorage.own = own ? "" : athlete.id;
    location.hash = `/ride/${athlete.id}`;
    reopen();
  };

  return {
    path: `riders/${athlete.id}`,
    query: () => ({ own, edition: ride.edition, trace: ride.trace.length, beats: ride.beats.length }),
    // The engine sends all the rows again whenever it has thinned them, which bounds them here too.
    show(frame) {
      const rows = (name) => (frame.edition === ride.edition ? ride[name].concat(frame[name]) : frame[name]);
      ride = { ...ride, ...frame, trace: rows("trace"), beats: rows("beats"), offline: false };
      frame.say.forEach(say);
      draw();
    },
    blank() {
      ride = { ...ride, state: null, cue: null, sensors: [], offline: true };
      draw();
    },
  };
}

function showNumbers(parts, { plan, hr_zones_s, power_zones_s }, state) {
  write(parts.hr, number(state.hr_bpm));
  write(parts.power, number(state.power_w));
  write(parts.cadence, number(state.cadence_rpm));
  const aim = phrase("hold ", plan?.target_hr_bpm) || phrase("expected ", state.hr_expected_bpm);
  writeEach(parts.hrNote, aim, phrase("", state.hr_forecast_30s_bpm, " in 30 s"));
  writeEach(parts.powerNote, phrase("target ", plan?.target_power_w), LIMITS[plan?.limit]);
  write(parts.cadenceNote, plan?.target_cadence_rpm ? `target ${span(plan.target_cadence_rpm)}` : "");
  for (const [name, zone, times_s] of [["hr", state.hr_zone, hr_zones_s], ["power", state.power_zone, power_zones_s]]) {
    mark(parts[`${name}Card`], "zone", zone);
    write(parts[`${name}Zone`], phrase("Z", zone));
    keepRows(parts[`${name}Zones`], [...(times_s ?? []).keys()], String, () => ({ root: make("i") }), ({ root }, index) => {
      mark(root, "zone", index + 1);
      root.hidden = !times_s[index];
      root.style.flexGrow = times_s[index];
    });
  }
}

function showClock(parts, ride, state) {
  const plan = ride.state && ride.plan;
  const time = clock(plan ? plan.step_left_s : (ride.summary?.duration_s ?? state.t_s));
  write(parts.clockTitle, plan ? stepName(plan) : "Ride time");
  write(parts.clock, time);
  parts.clock.style.setProperty("--letters", Math.max(time.length - 0.5, 3));
  writeEach(parts.clockNote, ...(plan ? stepNotes(plan, state) : []));
  parts.progress.hidden = !plan;
  if (plan) parts.progress.style.width = `${(100 * plan.step_elapsed_s) / (plan.step_elapsed_s + plan.step_left_s)}%`;
}

function stepNotes({ paused, until_recovered, step, steps }, { recovered_share }) {
  if (paused) return ["paused"];
  if (!until_recovered) return [`step ${step} of ${steps}`];
  const ready = `ready at ${number(100 * until_recovered)}%`;
  return [recovered_share != null && `${number(100 * Math.max(recovered_share, 0))}% recovered`, ready];
}

function showCue({ cue }, ride) {
  const said = ride.summary ? null : ride.cue;
  mark(cue, "priority", said?.priority);
  write(cue, said?.text ?? situation(ride));
}

function situation({ summary, offline, begun, state, plan, profile, load }) {
  if (summary) {
    const means = [phrase("mean ", summary.hr_mean_bpm, " bpm"), phrase("mean ", summary.power_mean_w, " W")];
    return line("Session finished", ...means, phrase("load ", load));
  }
  if (offline) return "Nothing here is live";
  if (!begun) return "Put on a strap or pedal, and the ride starts";
  if (!state) return "No sensor is sending";
  if (!plan) return "Free ride";
  const next = profile[plan.step];
  if (plan.paused || !next) return plan.paused ? "Paused" : "Last step";
  const power = next.start_w != null && `${span([next.start_w, next.end_w].map((w) => w * plan.intensity))} W`;
  const length = next.until_recovered ? "until recovered" : `for ${clock(next.duration_s)}`;
  return `Next: ${power || phrase("hold ", next.hr_bpm, " bpm") || "free ride"} ${length}`;
}

function showPlan(parts, { plan }) {
  write(parts.planName, plan?.name ?? "No plan is running");
  write(parts.planNote, plan ? line(`intensity ${number(100 * plan.intensity)}%`, `${clock(plan.left_s)} left`) : "");
  parts.profileBox.hidden = !plan;
}

function showBout(parts, { bout }, { recovered_share }) {
  write(parts.boutTitle, bout ? `Effort ${bout.bout}` : "Effort and recovery");
  const recovering = bout && !bout.final && recovered_share > 0;
  let note = "none yet";
  if (recovering) note = `${number(100 * recovered_share)}% recovered`;
  else if (bout) note = bout.final ? phrase("half recovered in ", bout.half_recovery_s, " s") : "under way";
  write(parts.boutNote, note);
}

function showRhythm(parts, { shows_rhythm, odd_beats }, state) {
  parts.dialBox.hidden = !shows_rhythm;
  write(parts.rhythm, shows_rhythm ? (RHYTHMS[state.rhythm ?? state.rhythm_reason] ?? "–") : "Kept private");
  const [beat_s, , , type] = odd_beats[odd_beats.length - 1] ?? [];
  const latest = type ? `${ODD_BEATS[type]} at ${clock(beat_s)}.` : "No odd beat so far.";
  write(parts.odd, shows_rhythm ? `${latest} This is no medical check.` : "Odd beats stay off a shared screen and its speaker.");
}

function showMetrics(list, state) {
  const makeRow = ([label, , unit = ""]) => {
    const value = make("span");
    return { value, root: make("div", {}, make("dt", {}, label), make("dd", {}, value, make("small", {}, ` ${unit}`))) };
  };
  keepRows(list, METRICS, ([label]) => label, makeRow, ({ value }, [, field, , digits, per = 1]) => {
    const amount = state[field] == null ? null : state[field] / per;
    write(value, field === "t_s" ? clock(amount) : number(amount, digits));
  });
}

function showSensors(list, sensors) {
  const makeRow = () => {
    const [light, words] = [make("i"), make("span")];
    return { light, words, root: make("li", {}, light, words) };
  };
  keepRows(list, sensors, ({ sensor }) => sensor, makeRow, (row, sensor) => {
    const { name, state, light } = describeSensor(sensor);
    row.light.className = light;
    write(row.words, line(name, state));
  });
}
