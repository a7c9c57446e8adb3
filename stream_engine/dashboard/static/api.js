// Talks to the engine. A view asks for a frame, which comes at the next tick, and asks again.

import { notify } from "./dom.js";

const SILENCE_MS = 4000; // the engine answers within 2 s, tick or no tick
const LEAST_FRAME_MS = 200; // for a demo that runs faster than real time

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The answer's JSON; or an error with the engine's own words, and the status: 0 if there was no answer. */
export async function ask(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw Object.assign(new Error("The engine is not answering"), { status: 0 });
  });
  if (response.ok) return response.json();
  throw Object.assign(new Error(await response.text()), { status: response.status });
}

/** Gives up after a silence. An order is not to arrive minutes after the tap. */
export async function askBriefly(path, options, silenceMs = SILENCE_MS) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), silenceMs);
  try {
    return await ask(path, { ...options, signal: patience.signal });
  } finally {
    clearTimeout(timer);
  }
}

export function order(path, body) {
  const options = { method: "POST", body: JSON.stringify(body) };
  return askBriefly(path, options).catch((error) => notify(error.message));
}

/** Hands frames to `show` for as long as `wanted()`. Throws when the engine falls silent. */
export async function follow(view, wanted, show) {
  let since = {};
  while (wanted()) {
    const pace = sleep(LEAST_FRAME_MS);
    const query = new URLSearchParams({ ...view.query?.(), ...since });
    const frame = await askBriefly(`${view.path}?${query}`);
    if (wanted()) show(frame);
    since = { tick: frame.tick };
    await pace;
  }
}
