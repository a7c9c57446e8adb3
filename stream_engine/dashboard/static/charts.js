// Heart rate and power through the ride, and the plan's profile.

import { Plot, extent, scale } from "./plot.js";
import { clock } from "./words.js";

const [TIME, HR, EXPECTED, POWER, TARGET] = [0, 1, 2, 3, 4]; // the columns of a trace
const RECENT_S = 600;
const LEAST_S = 120;
const AHEAD_S = 60;

export function drawTrace(canvas, { trace, state }, whole) {
  const plot = new Plot(canvas);
  if (!trace.length) return;
  const { rem, width, height } = plot;
  const now = trace[trace.length - 1][TIME];
  const span = [whole ? 0 : Math.max(0, now - RECENT_S), Math.max(now, LEAST_S) + AHEAD_S];
  const rows = trace.filter((row) => row[TIME] >= span[0]);
  const [left, foot] = [2.3 * rem, height - 1.3 * rem];
  const x = scale(span, [left, width - 0.3 * rem]);
  const values = (...columns) => columns.flatMap((column) => rows.map((row) => row[column]));
  const lines = (column, y) => stretches(rows, column).map((run) => run.map((row) => [x(row[TIME]), y(row[column])]));
  const forecast = forecastOf(state);
  const bpm = extent([...values(HR, EXPECTED), ...forecast.flatMap((point) => point.slice(1))], 30);
  const watts = extent(values(POWER, TARGET), 50);
  const split = foot * (bpm && watts ? 0.66 : bpm ? 1 : 0);

  plot.times(span, x, clock);
  if (watts) {
    const y = scale([0, watts[1]], [foot, split + 0.7 * rem]);
    plot.levels([0, watts[1]], y, left, "power");
    for (const points of lines(POWER, y)) {
      plot.shape([[points[0][0], foot], ...points, [points[points.length - 1][0], foot]], "power", 0.2);
      plot.line(points, "power");
    }
    for (const points of lines(TARGET, y)) plot.line(points, "target", { width: 0.1, dash: [0.12, 0.18] });
  }
  if (bpm) {
    const y = scale(bpm, [split - 0.3 * rem, 0.4 * rem]);
    plot.levels(bpm, y, left, "hr");
    for (const points of lines(EXPECTED, y)) plot.line(points, "expected", { width: 0.1, dash: [0.4, 0.3], alpha: 0.8 });
    for (const points of lines(HR, y)) plot.line(points, "hr", { width: 0.17 });
    const ahead = (column) => forecast.map((point) => [x(point[0]), y(point[column])]);
    plot.shape([...ahead(2), ...ahead(3).reverse()], "forecast", 0.25);
    plot.line(ahead(1), "forecast", { width: 0.15 });
    if (forecast.length) plot.dot(ahead(1)[0], 0.3, "hr");
  }
}

/** Now and ahead: time, heart rate, and the low and high ends of its band. */
function forecastOf(state) {
  if (state?.hr_bpm == null) return [];
  const at = (s) => [state.t_s + s, ...["", "_low", "_high"].map((end) => state[`hr_forecast_${s}s${end}_bpm`])];
  const now = [state.t_s, state.hr_bpm, state.hr_bpm, state.hr_bpm];
  return [now, at(30), at(60)].filter((point) => !point.includes(null));
}

/** The unbroken runs of a column. Old rows are further apart, so a gap is judged by its neighbours. */
function stretches(rows, column) {
  const step = (index) => (rows[index] && rows[index - 1] ? rows[index][TIME] - rows[index - 1][TIME] : 0);
  const runs = [[]];
  rows.forEach((row, index) => {
    if (row[column] == null || step(index) > 3 * Math.max(step(index - 1), step(index + 1), 1)) runs.push([]);
    if (row[column] != null) runs[runs.length - 1].push(row);
  });
  return runs.filter((run) => run.length);
}

export function drawProfile(canvas, { plan, profile, power_zone_starts_w }) {
  const plot = new Plot(canvas);
  if (!plan || !profile.length) return;
  const peak_w = Math.max(1, ...profile.map((step) => Math.max(step.start_w ?? 0, step.end_w ?? 0)));
  const x = scale([0, profile.reduce((sum, step) => sum + step.duration_s, 0)], [0, plot.width]);
  const y = scale([0, peak_w], [plot.height - 2, 2]);
  let [start_s, cursor] = [0, 0];
  profile.forEach((step, index) => {
    const [from, to] = [x(start_s), x((start_s += step.duration_s))];
    const right = to - from > 4 ? to - 1.5 : to;
    const [a, b] = [step.start_w, step.end_w].map((w) => y(w ?? 0.6 * peak_w));
    const alpha = index + 1 < plan.step ? 0.28 : index + 1 === plan.step ? 1 : 0.7;
    const name = stepColour(step, plan.intensity, power_zone_starts_w);
    plot.shape([[from, plot.height], [from, a], [right, b], [right, plot.height]], name, alpha);
    if (index + 1 === plan.step) cursor = from + ((to - from) * plan.step_elapsed_s) / (plan.step_elapsed_s + plan.step_left_s);
  });
  plot.line([[cursor, 0], [cursor, plot.height]], "text", { width: 0.16 });
}

function stepColour({ start_w, end_w, hr_bpm }, intensity, zone_starts_w) {
  if (start_w == null) return hr_bpm ? "hr" : "line";
  const mean_w = (intensity * (start_w + end_w)) / 2;
  return zone_starts_w ? `zone-${zone_starts_w.filter((w) => w <= mean_w).length}` : "power";
}
