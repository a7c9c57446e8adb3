// A tile for each rider in a class. It is a shared screen, so the engine sends it no odd beats.

import { addControls } from "./controls.js";
import { keepRows, mark, stamp, write } from "./dom.js";
import { say } from "./voice.js";
import { clock, line, number, phrase, stepName } from "./words.js";

const TILE_SHAPE = 1.75; // width over height
const LEAST_TILE_PX = 180;
const ADVICE = 1;

export function wallView(parts) {
  const showControls = addControls(parts.bar);
  let tiles = [];

  function draw() {
    keepRows(parts.tiles, tiles, ({ id }) => id, makeTile, showTile);
    const rows = Math.round(Math.sqrt((tiles.length * TILE_SHAPE * 0.85 * innerHeight) / innerWidth));
    const columns = Math.min(Math.ceil(tiles.length / Math.max(rows, 1)), Math.floor(innerWidth / LEAST_TILE_PX)) || 1;
    parts.tiles.style.setProperty("--columns", columns);
    parts.tiles.style.setProperty("--rows", Math.ceil(tiles.length / columns) || 1);
  }

  return {
    path: "wall",
    show(frame) {
      tiles = frame.tiles;
      const plans = tiles.map(({ plan }) => plan).filter(Boolean);
      const names = [...new Set(plans.map(({ name }) => name))];
      write(parts.count, line(`${frame.riding} riding`, frame.riding > tiles.length && `the first ${tiles.length} are shown`));
      write(parts.planName, names.join(", ") || (tiles.length ? "Free ride" : "Riders appear here as they start"));
      write(parts.countdown, countdown(plans));
      showControls(plans);
      announcements(tiles).forEach(say);
      draw();
    },
    blank() {
      tiles = tiles.map((tile) => ({ ...tile, state: null, cue: null }));
      write(parts.countdown, "");
      draw();
    },
  };
}

/** Of the rider in the middle of the class, as long as most are on the same step. */
function countdown(plans) {
  const middle = [...plans].sort((a, b) => a.left_s - b.left_s)[plans.length >> 1];
  const together = plans.filter(({ name, step }) => name === middle.name && step === middle.step);
  if (together.length <= plans.length / 2) return "";
  return middle.paused ? "Paused" : `${clock(middle.step_left_s)} ${stepName(middle)}`;
}

function makeTile({ id }) {
  const tile = stamp("tile");
  tile.root.href = `#/ride/${id}`;
  return tile;
}

function showTile(tile, { name, state, plan, cue, spark_bpm }) {
  write(tile.name, name);
  tile.root.classList.toggle("stale", !state);
  mark(tile.root, "zone", state?.hr_zone);
  write(tile.zone, phrase("Z", state?.hr_zone));
  write(tile.hr, number(state?.hr_bpm));
  write(tile.hrNote, `bpm${phrase(" → ", state?.hr_forecast_30s_bpm)}`);
  write(tile.power, number(state?.power_w));
  write(tile.powerNote, `W${phrase(" of ", plan?.target_power_w)}`);
  const step = plan && (plan.paused ? "Paused" : `${clock(plan.step_left_s)} ${stepName(plan)}`);
  const said = cue && cue.cue !== "step" ? cue.text : null; // the countdown tells of a step
  write(tile.note, state ? (said ?? line(step, phrase("", state.cadence_rpm, " rpm"))) : "No signal");
  tile.note.classList.toggle("said", Boolean(said));
  tile.spark.setAttribute("d", spark(spark_bpm));
}

/** The last minutes of heart rate, as a hill behind the numbers: 60 bpm at the foot, 200 at the top. */
function spark(newestFirst) {
  const points = newestFirst.map((bpm, age) => (bpm ? `${60 - (age * 60) / 59},${(200 - bpm) / 1.4}` : ""));
  return `M60,100 ${points.join(" ")}V100z`;
}

/** One voice serves the room: what several riders are told is said once, and advice is only shown. */
function announcements(tiles) {
  const groups = new Map();
  for (const tile of tiles) {
    for (const cue of tile.say.filter(({ priority }) => priority > ADVICE)) {
      groups.set(cue.cue, [...(groups.get(cue.cue) ?? []), { ...tile, ...cue }]);
    }
  }
  return [...groups.values()].map((group) => {
    const [first] = group;
    const together = { step: first.plan && stepName(first.plan), next_step: "Next step coming up" };
    const alike = group.every(({ text }) => text === first.text);
    const few = group.length <= Math.min(3, tiles.length - 1);
    const text = alike ? first.text : (together[first.cue] ?? "Check your screens");
    return { priority: first.priority, text: few ? `${group.map(({ name }) => name).join(", ")}: ${text}` : text };
  });
}
