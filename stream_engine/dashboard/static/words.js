// Numbers and states as people read them.

export function number(value, digits = 0) {
  return value == null ? "–" : Number(value.toFixed(digits)).toFixed(digits).replace("-", "−");
}

export function clock(seconds) {
  if (seconds == null) return "–";
  const whole = Math.max(0, Math.round(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (part) => String(part).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/** The parts that are there, in one line. */
export const line = (...parts) => parts.filter(Boolean).join(" · ");

/** "" for a value that is unknown; otherwise the rounded value between two texts. */
export const phrase = (before, value, after = "") => (value == null ? "" : before + number(value) + after);

/** "90–100", or "90" if the ends are the same. */
export const span = (ends) => [...new Set(ends.map((end) => number(end)))].join("–");

export const stepName = (plan) => plan.step_name ?? `Step ${plan.step}`;

const LOW_BATTERY_PERCENT = 15;
const STATUSES = {
  connected: ["connected", "good"],
  controlled: ["under control", "good"],
  searching: ["searching", ""],
  released: ["let go", ""],
  lost: ["lost", "warn"],
  no_contact: ["no skin contact", "warn"],
  no_bluetooth: ["no Bluetooth", "warn"],
  control_lost: ["not taking commands", "warn"],
};

export function describeSensor({ name, sensor, status, battery_percent }) {
  const [words, light] = STATUSES[status] ?? [status, ""];
  const low = battery_percent != null && battery_percent <= LOW_BATTERY_PERCENT;
  return {
    name: name || sensor,
    state: line(words, phrase(low ? "battery low, " : "battery ", battery_percent, "%")),
    light: `light ${low ? "warn" : light}`,
  };
}
