// Speech, and a screen that stays awake. Browsers allow both only after a tap.

import { $, notify } from "./dom.js";

const ADVICE = 1;
const URGENT = 3;
const MOST_WAITING = 3;
const speech = window.speechSynthesis;

let on = false;
let wakeLock = null;
let waiting = 0;

export async function toggleVoice() {
  on = !on;
  $("voice").setAttribute("aria-pressed", on);
  $("voice").textContent = on ? "Voice on" : "Voice off";
  if (!on) {
    speech?.cancel();
    await wakeLock?.release();
    return;
  }
  say({ text: "Voice on", priority: URGENT });
  const advice = [
    !speech && "This browser cannot speak: cues are shown only.",
    !(await stayAwake()) &&
      "This browser will not keep the screen awake for this page. Set Auto-Lock (iPhone) or " +
        "Screen timeout (Android) to its longest, under Display in the settings.",
  ].filter(Boolean);
  notify(advice.join("\n") || "Cues are spoken, and the screen stays awake.");
}

/** Speech never runs far behind the ride: advice gives way, and a backlog is dropped. */
export function say({ text, priority }) {
  if (!on || !speech || (priority === ADVICE && speech.speaking)) return;
  waiting = speech.speaking ? waiting + 1 : 0;
  if (priority === URGENT || waiting > MOST_WAITING) {
    speech.cancel();
    waiting = 0;
  }
  const utterance = new SpeechSynthesisUtterance(text);
  utterance.lang = "en";
  // A voice that is not on the device would send the words to its maker, and need the internet.
  const voices = speech.getVoices().filter((v) => v.localService && v.lang.startsWith("en"));
  utterance.voice = voices.find((v) => v.default) ?? voices[0] ?? null;
  utterance.onerror = ({ error }) => {
    if (error.startsWith("synthesis")) notify("This browser has no voice: install one in the system's speech settings.");
  };
  speech.speak(utterance);
}

async function stayAwake() {
  wakeLock = await navigator.wakeLock?.request("screen").catch(() => null);
  return Boolean(wakeLock);
}

// The lock is lost whenever the page is hidden.
document.addEventListener("visibilitychange", () => on && !document.hidden && stayAwake());
