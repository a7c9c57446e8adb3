// The dialog in which a plan is uploaded, chosen and started.

import { ask } from "./api.js";
import { $, make, notify, partsOf, write } from "./dom.js";
import { clock, line } from "./words.js";

const dialog = $("plans");
const parts = partsOf(dialog);
const checked = (parent) => [...parent.querySelectorAll(":checked")].map((input) => input.value);

let names = new Map();

/** For one athlete; or, with none, for those ticked: at first, all who are riding. */
export function choosePlan(athlete) {
  parts.start.disabled = true;
  parts.who.hidden = Boolean(athlete);
  dialog.showModal();
  attempt(async () => {
    const { athletes } = await ask("roster");
    names = new Map(athletes.map(({ id, name }) => [id, name]));
    const offered = athletes.filter(({ id }) => !athlete || id === athlete);
    parts.riders.replaceChildren(
      ...offered.map(({ id, name, riding }) =>
        make("label", {}, make("input", { type: "checkbox", value: id, checked: riding || id === athlete }), name),
      ),
    );
    await list();
  });
}

async function attempt(job) {
  write(parts.problem, "");
  await job().catch((error) => write(parts.problem, error.message));
}

async function list(chosen = checked(parts.list)[0]) {
  const { plans, suffixes } = await ask("plans");
  if (!plans.some(({ key }) => key === chosen)) chosen = plans[0]?.key;
  write(parts.suffixes, suffixes.join(" "));
  parts.list.replaceChildren(...plans.map((plan) => row(plan, plan.key === chosen)));
  parts.start.disabled = !plans.length;
}

function row({ key, name, description, duration_s, steps }, checked) {
  const facts = line(clock(duration_s), `${steps} step${steps > 1 ? "s" : ""}`);
  const words = make("div", { title: description }, make("b", {}, name), make("p", { className: "note" }, facts));
  const remove = async () => {
    if (!confirm(`Delete ${name}?`)) return;
    await ask(`plans/${key}`, { method: "DELETE" });
    await list();
  };
  return make(
    "li",
    {},
    make("label", {}, make("input", { type: "radio", name: "plan", value: key, checked }), words),
    make("button", { onclick: () => attempt(remove) }, "Delete"),
  );
}

async function upload() {
  const files = [...parts.file.files];
  parts.file.value = "";
  const problems = [];
  let key;
  for (const file of files) {
    try {
      ({ key } = await ask(`plans?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file }));
    } catch (error) {
      problems.push(error.message);
    }
  }
  await list(key);
  write(parts.problem, problems.join("\n"));
}

async function start() {
  const athletes = checked(parts.riders);
  if (!athletes.length) throw new Error("Tick at least one rider");
  const options = { method: "POST", body: JSON.stringify({ athletes }) };
  const { refused, waiting } = await ask(`plans/${checked(parts.list)[0]}/start`, options);
  const problems = Object.entries(refused).map(([id, why]) => `${names.get(id)}: ${why}`);
  if (problems.length && problems.length < athletes.length) problems.push("The others have started.");
  if (problems.length) throw new Error(problems.join("\n"));
  dialog.close();
  if (waiting.length) notify(`It starts with the ride of ${waiting.map((id) => names.get(id)).join(", ")}.`);
}

parts.close.onclick = () => dialog.close();
parts.file.onchange = () => attempt(upload);
parts.start.onclick = () => attempt(start);
