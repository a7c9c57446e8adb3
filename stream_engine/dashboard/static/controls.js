// A plan's buttons, for one athlete or, with none, for all who are in a plan.

import { order } from "./api.js";
import { stamp, write } from "./dom.js";
import { choosePlan } from "./plans.js";

const ACTIONS = ["pause", "skip", "extend", "easier", "harder", "stop"];
const CONFIRM_MS = 4000;

/** Adds the buttons to `parent`. Call what it returns with the plans that they act on. */
export function addControls(parent, athlete) {
  const buttons = stamp("controls");
  const send = (action) => order("coach", { athlete, command: { action } });
  let paused = false;
  for (const action of ACTIONS) buttons[action].onclick = () => send(action);
  buttons.pause.onclick = () => send(paused ? "resume" : "pause");
  buttons.choose.onclick = () => choosePlan(athlete);
  // A stray thumb must not end a workout, so this takes two taps.
  buttons.stop.onclick = () => {
    const sure = buttons.stop.textContent !== "Stop";
    write(buttons.stop, sure ? "Stop" : "Sure?");
    if (sure) send("stop");
    else setTimeout(() => write(buttons.stop, "Stop"), CONFIRM_MS);
  };
  parent.append(buttons.root);

  const show = (plans) => {
    paused = plans.every((plan) => plan.paused);
    write(buttons.pause, paused ? "Resume" : "Pause");
    for (const action of ACTIONS) buttons[action].hidden = !plans.length;
    buttons.choose.hidden = Boolean(athlete && plans.length);
    buttons.choose.classList.toggle("primary", !plans.length);
  };
  show([]);
  return show;
}
