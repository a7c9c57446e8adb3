// The plainer views: sensors, finished sessions, and the code for a phone.

import { ask, order } from "./api.js";
import { keepRows, make, stamp, write } from "./dom.js";
import { clock, describeSensor, line, phrase } from "./words.js";

export function sensorsView(parts, { athletes }) {
  const names = new Map(athletes.map(({ id, name }) => [id, name]));
  parts.release.onclick = () => order("sensors", { command: { action: "release" } });

  function makeRow({ sensor, shared }) {
    const row = stamp("sensor");
    (shared ? row.owner : row.rider).remove();
    if (shared) row.rider.append(new Option("Nobody's", ""), ...athletes.map(({ id, name }) => new Option(name, id)));
    row.rider.onchange = async () => {
      const athlete = row.rider.value;
      await order("sensors", { athlete, command: { action: athlete ? "take" : "give_back", sensor } });
      row.athlete = undefined; // so that the next frame shows whose it really is
    };
    return row;
  }

  function showRow(row, sensor) {
    const { name, state, light } = describeSensor(sensor);
    row.light.className = light;
    write(row.name, name);
    write(row.note, line(state, sensor.name && sensor.sensor, sensor.detail));
    write(row.owner, names.get(sensor.athlete) ?? "");
    if (row.athlete !== sensor.athlete) row.rider.value = (row.athlete = sensor.athlete) ?? "";
  }

  return {
    path: "sensors",
    show({ sensors, released }) {
      parts.release.disabled = released;
      const shared = sensors.filter(({ shared }) => shared).sort((a, b) => a.sensor.localeCompare(b.sensor));
      keepRows(parts.list, [...shared, ...sensors.filter(({ shared }) => !shared)], ({ sensor }) => sensor, makeRow, showRow);
    },
    blank() {},
  };
}

export async function sessionsView(parts, { athlete }) {
  const path = `riders/${athlete.id}/sessions`;
  const { sessions } = await ask(path);
  if (!sessions) write(parts.note, "Nothing is stored. Start the demo with --data-dir to keep its sessions.");
  else write(parts.note, sessions.length ? "" : "None yet. A session ends by itself some time after the ride.");
  for (const { name, duration_s, hr_mean_bpm, power_mean_w, load } of sessions ?? []) {
    const date = name.replace(/^(\d{4}-\d\d-\d\d)-(\d\d)(\d\d).*/, "$1 $2:$3");
    const facts = line(duration_s && clock(duration_s), phrase("", hr_mean_bpm, " bpm"), phrase("", power_mean_w, " W"), phrase("load ", load));
    const words = make("div", {}, make("b", {}, date), make("p", { className: "note" }, facts));
    const link = make("a", { className: "button", href: `api/${path}/${encodeURIComponent(name)}` }, "Report");
    parts.list.append(make("li", {}, words, link));
  }
}

export async function phoneView(parts) {
  try {
    const { link, image } = await ask("pairing");
    write(parts.note, "Scan this on the same network. Whoever has it can see and coach every rider.");
    write(parts.link, link);
    Object.assign(parts.code, { src: image, hidden: false });
  } catch (error) {
    const how = "Start it with --network, or set network: true under dashboard in the config, and a QR code appears here.";
    write(parts.note, `${error.message}. ${error.status === 404 ? how : ""}`);
  }
}
