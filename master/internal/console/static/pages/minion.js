import { get, getText, poll } from "../data/api.js";
import { mayRunAnything } from "../data/session.js";
import { parseJSON } from "../data/values.js";
import { address, el, empty, errorBox, facts, fill, heading, input } from "../parts/dom.js";
import { moment, natural, number } from "../parts/format.js";
import { jobTable } from "../parts/jobtable.js";
import { badge, presenceOf } from "../parts/states.js";
import { valueView } from "../parts/valueview.js";

const RECENT_JOBS = 20;
const GRAIN_LINES = 1000;

function standing(minion) {
  return [
    facts([
      ["State", badge(presenceOf({ ...minion, conflict: null, clash: null }))],
      minion.last_seen && ["Last seen", minion.connected ? "now" : moment(minion.last_seen)],
      minion.address && ["Address", minion.address], minion.via && ["Syndic", minion.via],
      minion.version && ["Version", minion.version], ["Sign-ins", number(minion.sign_ins)],
    ]),
    minion.conflict && el("p.note", `A second process with this minion's key was refused, from ${minion.conflict.address} at `,
      moment(minion.conflict.time), ". The host may have been cloned."),
    minion.clash && el("p.note", `Another host asked for this id and was denied, from ${minion.clash.address} at `, moment(minion.clash.time), "."),
  ];
}

export function minionPage(main, parameters, signal) {
  const id = parameters.get("id");
  if (!id) return location.replace("#/fleet");
  const [problem, report] = errorBox();
  const [status, grainList, jobs] = [el("section.panel"), el("div.grains"), jobTable(true)];
  const search = input({ name: "grain", type: "search", "aria-label": "Find a grain", placeholder: "Find a grain", oninput: drawGrains });
  const content = el("div", { hidden: true }, status, el("div.columns",
    el("section.panel", el("div.bar", el("h2", "Grains"), search), grainList),
    el("section.panel.flush", el("div.bar", el("h2", "Recent jobs")), jobs.node)));
  let [grains, grainsText, statusText, fleetSize] = [new Map(), "", "", 0];

  function drawGrains() {
    const found = [...grains].filter(([name]) => name.toLowerCase().includes(search.value.toLowerCase()));
    fill(grainList, found.length ? valueView(new Map(found.sort(([a], [b]) => natural(a, b))), { pageLines: GRAIN_LINES }) : empty("No grains."));
  }

  fill(main, heading(id, mayRunAnything() && el("a.button.end", { href: address("run", { tgt: `L@${id}` }) }, "Run on this minion…")), problem, content);
  poll(signal, () => 3000 + fleetSize, async () => {
    const text = await getText(`minions/${encodeURIComponent(id)}/grains`, signal);
    const [minions, recent] = await Promise.all([get("minions", signal), get(`jobs?${new URLSearchParams({ minion: id, limit: RECENT_JOBS })}`, signal)]);
    const minion = minions.find((one) => one.id === id);
    fleetSize = minions.length;
    content.hidden = false;
    if (minion && JSON.stringify(minion) !== statusText) fill(status, standing(minion));
    statusText = JSON.stringify(minion);
    jobs.show(recent);
    if (text === grainsText) return;
    [grains, grainsText] = [parseJSON(text), text];
    drawGrains();
  }, report);
}
