// Two pictures of single beats: under the curve of an effort, and on the dial of the heart's phase.

import { Plot, extent, scale } from "./plot.js";
import { clock } from "./words.js";

const CURVE_POINTS = 80;
const AHEAD_S = 30;
const DIAL_S = 120;
const FAULTS = ["missed", "extra"]; // the sensor's, not the heart's

/** The dual-logistic curve, as a heart rate. */
function curveBpm({ alpha_ms, beta_ms, c, lambda_per_min, phi_per_min, tau_min, delta_min }, t_s) {
  const since_min = t_s / 60 - tau_min;
  const drop = 1 / (1 + Math.exp(lambda_per_min * since_min));
  const recovery = c / (1 + Math.exp(phi_per_min * (since_min - delta_min)));
  return 60000 / Math.max(alpha_ms + beta_ms * (drop - recovery), 250);
}

export function drawBout(canvas, { bout, beats, trace }) {
  const plot = new Plot(canvas);
  if (!bout || !trace.length) return;
  const span = [bout.start_s, bout.final ? bout.end_s : trace[trace.length - 1][0] + AHEAD_S];
  const curve = (from, to) =>
    Array.from({ length: CURVE_POINTS + 1 }, (_, index) => from + ((to - from) * index) / CURVE_POINTS)
      .map((t) => [t, curveBpm(bout.params, t)]);
  const [fitted, ahead] = [curve(span[0], bout.end_s), curve(bout.end_s, Math.min(bout.end_s + AHEAD_S, span[1]))];
  const seconds = trace.filter(([t]) => t >= span[0] && t <= span[1]);
  const range = extent([...fitted, ...ahead, ...seconds].map(([, bpm]) => bpm), 30);
  const left = 2.3 * plot.rem;
  const x = scale(span, [left, plot.width]);
  const y = scale(range, [plot.height - 1.3 * plot.rem, 0.4 * plot.rem]);
  const place = (points) => points.map(([t, bpm]) => [x(t), y(bpm)]);
  // A shared screen is sent no beats, so the heart rate of each second stands in.
  const rates = beats.length ? beats.map(([t, rr_ms]) => [t, 60000 / rr_ms]) : seconds;
  const inView = ([t, bpm]) => t >= span[0] && t <= span[1] && bpm >= range[0] && bpm <= range[1];

  plot.levels(range, y, left, "hr");
  plot.times(span, x, clock);
  plot.specks(place(rates.filter(inView)), 0.14, "hr", 0.7);
  plot.line(place(fitted), "text", { width: 0.14 });
  plot.line(place(ahead), "forecast", { width: 0.14, dash: [0.3, 0.25] });
}

/** A beat on time is at the top, and an early one to its left. The newest are at the rim. */
export function drawDial(canvas, { beats, odd_beats, state }) {
  const plot = new Plot(canvas);
  const radius = Math.min(plot.width, plot.height) / 2 - 0.45 * plot.rem;
  if (radius <= 0) return;
  const at = (phase, share) => [plot.width / 2 + share * radius * Math.sin(phase), plot.height / 2 - share * radius * Math.cos(phase)];
  const arc = (from, to, share) => Array.from({ length: 49 }, (_, index) => at(from + ((to - from) * index) / 48, share));

  plot.shape(arc(0, 2 * Math.PI, 1), "page");
  for (const share of [0.4, 0.7, 1]) plot.line(arc(0, 2 * Math.PI, share), "line");
  for (let hour = 0; hour < 12; hour++) plot.line([at((hour * Math.PI) / 6, 0.92), at((hour * Math.PI) / 6, 1)], "dim", { alpha: 0.6 });
  plot.text("early", at(-0.62 * Math.PI, 0.6));
  plot.text("late", at(0.62 * Math.PI, 0.6));
  if (!state) return;

  if (state.next_beat_to_s != null) {
    const half = Math.min(((state.next_beat_to_s - state.next_beat_from_s) * state.phase_drift_rad_s) / 2, Math.PI);
    plot.shape([at(0, 0), ...arc(-half, half, 1)], "good", 0.18);
    plot.line(arc(-half, half, 1), "good", { width: 0.22 });
  }
  const recent = ([t, rr_ms, drift]) => t > state.t_s - DIAL_S && rr_ms && drift;
  const place = ([t, rr_ms, drift]) => at((rr_ms / 1000) * drift, 0.94 - (0.6 * (state.t_s - t)) / DIAL_S);
  plot.specks(beats.filter(recent).map(place), 0.14, "good", 0.6);
  for (const beat of odd_beats.filter(recent)) plot.dot(place(beat), 0.33, FAULTS.includes(beat[3]) ? "dim" : "odd");
}
