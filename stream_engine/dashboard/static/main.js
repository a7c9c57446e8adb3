// Chooses the view from the address, #/VIEW/ATHLETE, and keeps it fed.

import { askBriefly, follow, order, sleep } from "./api.js";
import { $, notify, stamp } from "./dom.js";
import { riderView } from "./rider.js";
import { phoneView, sensorsView, sessionsView } from "./sheets.js";
import { toggleVoice } from "./voice.js";
import { wallView } from "./wall.js";

// Each takes its template's parts and the place. A live one returns { path, query, show, blank }.
const VIEWS = { ride: riderView, class: wallView, sensors: sensorsView, sessions: sessionsView, phone: phoneView };
const RETRY_MS = 1000;

let visits = 0;
let token = null; // shown once; from then on the browser has a cookie

async function visit() {
  const mine = ++visits;
  const wanted = () => mine === visits;
  if (location.hash.startsWith("#token=")) {
    token = tokenIn(location.hash);
    history.replaceState(null, "", location.pathname);
  }
  let view, shownFor;
  while (wanted()) {
    try {
      const headers = token ? { Authorization: `Bearer ${token}` } : {};
      const { athletes } = await askBriefly("roster", { headers });
      if (!wanted()) return;
      const ids = athletes.map(({ id }) => id).join();
      if (ids !== shownFor) view = await open(athletes);
      shownFor = ids;
      setOffline(false);
      if (!view) return;
      await follow(view, wanted, (frame) => {
        $("released").hidden = !frame.released;
        view.show(frame);
      });
    } catch (error) {
      if (!wanted()) return;
      if (error.status === 401) return lock();
      if (error.status === undefined) console.error(error); // the page's own fault
      setOffline(true);
      view?.blank();
      await sleep(RETRY_MS);
    }
  }
}

function open(athletes) {
  const [, asked, id] = location.hash.split("/");
  const known = (wanted) => athletes.find((athlete) => athlete.id === wanted);
  const athlete = known(id) ?? known(localStorage.own) ?? athletes[0];
  const usual = athletes.length > 1 && !known(localStorage.own) ? "class" : "ride";
  const name = Object.keys(VIEWS).includes(asked) ? asked : usual;
  showHeader(name, athlete, athletes);
  return VIEWS[name](mount(name), { athlete, athletes, reopen: visit });
}

function mount(name) {
  const parts = stamp(name);
  const main = document.querySelector("main");
  main.className = name;
  main.replaceChildren(parts.content);
  $("released").hidden = true;
  return parts;
}

function showHeader(name, athlete, athletes) {
  const personal = name === "ride" || name === "sessions";
  const options = athletes.map(({ id, name }) => new Option(name, id));
  const chooser = $("athlete");
  chooser.replaceChildren(...(personal ? [] : [new Option("Everyone", "")]), ...options);
  chooser.value = personal || athletes.length === 1 ? athlete.id : "";
  chooser.disabled = athletes.length === 1;
  chooser.onchange = () => (location.hash = `/${personal ? name : "ride"}/${chooser.value}`);
  for (const link of document.querySelectorAll("nav a")) {
    link.href = `#/${link.dataset.view}/${athlete.id}`;
    link.hidden = link.dataset.view === "class" && athletes.length === 1;
    link.setAttribute("aria-current", link.dataset.view === name);
  }
  document.title = `${personal ? athlete.name : "Everyone"} · stream-engine`;
  document.querySelector("header").hidden = false;
}

function setOffline(offline) {
  $("offline").hidden = !offline;
  document.body.classList.toggle("offline", offline);
}

const tokenIn = (link) => encodeURIComponent(link.split("token=").pop().trim());

function lock() {
  if (token) notify("That is not this dashboard's token.");
  token = null;
  setOffline(false);
  document.querySelector("header").hidden = true;
  const parts = mount("locked");
  parts.form.onsubmit = (event) => {
    event.preventDefault();
    token = tokenIn(parts.token.value);
    visit();
  };
}

$("voice").onclick = toggleVoice;
$("reconnect").onclick = () => order("sensors", { command: { action: "reconnect" } });
addEventListener("hashchange", visit);
visit();
