// Pages through the odd beats, so that thousands open as quickly as a few.
"use strict";

const CARDS_A_PAGE = 12;

function ecgPath(heights) {
  const point = (y, i) => `${heights[i - 1] == null ? "M" : "L"}${(400 * i) / heights.length} ${105 - y}`;
  return heights.map((y, i) => (y === null ? "" : point(y, i))).join("");
}

function barPaths(intervals) {
  const [step, longest] = [400 / intervals.length, Math.max(...intervals, 1)];
  return intervals.map((ms, i) => `M${i * step + 2} 64v${(-58 * ms) / longest}h${step - 4}V64z`);
}

function card(template, beat, kind) {
  const element = template.content.cloneNode(true);
  const middle = (beat.rr_ms.length - 1) / 2;
  element.querySelector("b").textContent = `${beat.time} · ${kind.one}`;
  element.querySelector("span").textContent = beat.rr_ms[middle] ? `${beat.rr_ms[middle]} ms` : "";
  const bars = barPaths(beat.rr_ms);
  const [others, odd] = element.querySelectorAll(".bars path");
  odd.setAttribute("d", bars.splice(middle, 1)[0]);
  odd.setAttribute("fill", kind.colour);
  others.setAttribute("d", bars.join(""));
  if (beat.ecg) {
    element.querySelector(".ecg path").setAttribute("d", ecgPath(beat.ecg));
    element.querySelector(".ecg rect").setAttribute("fill", kind.colour);
  } else {
    element.querySelector(".ecg").remove();
  }
  return element;
}

for (const widget of document.querySelectorAll(".odd_beats")) {
  const { cards, kinds } = dataIn(widget);
  const [choice, template] = [widget.querySelector("select"), widget.querySelector("template")];
  const [earlier, later] = widget.querySelectorAll("button");
  let first = 0;

  function turnTo(index) {
    first = index;
    const chosen = cards.filter((beat) => !choice.value || beat.type === choice.value);
    const page = chosen.slice(first, first + CARDS_A_PAGE);
    widget.querySelector(".cards").replaceChildren(...page.map((beat) => card(template, beat, kinds[beat.type])));
    const whole = page.length === chosen.length;
    const numbers = [first + 1, first + page.length, chosen.length].map((n) => n.toLocaleString("en"));
    widget.querySelector("output").textContent = whole
      ? "Each with its surroundings"
      : `${numbers[0]} to ${numbers[1]} of ${numbers[2]}, with their surroundings`;
    earlier.hidden = later.hidden = whole;
    earlier.disabled = first === 0;
    later.disabled = first + page.length === chosen.length;
  }

  choice.addEventListener("change", () => turnTo(0));
  earlier.addEventListener("click", () => turnTo(first - CARDS_A_PAGE));
  later.addEventListener("click", () => turnTo(first + CARDS_A_PAGE));
  turnTo(0);
}
