import { get, poll, post } from "../data/api.js";
import { mayOnKeys, session } from "../data/session.js";
import { button, confirmed, el, empty, errorBox, fill, heading, input, keyed } from "../parts/dom.js";
import { counted, moment, natural, number } from "../parts/format.js";
import { badge } from "../parts/states.js";

const MAX_ROWS = 500;

// A choice is of an id with its fingerprint: another key that takes the id is not chosen.
const nameOf = (key) => `${key.id} ${key.finger}`;

function keyTable(label, corner, lead) {
  const body = el("tbody");
  const node = el("table.keys", { "aria-label": label }, el("thead", el("tr", el("th.lead", corner),
    el("th", "Minion"), el("th.finger", "Fingerprint"), el("th.wide.from", "From"), el("th.wide.when", "Since"))), body);
  const show = keyed(body, (key) => `${key.state} ${nameOf(key)}`, (key) => el("tr", el("td", lead(key)), el("td.id", key.id),
    el("td.id", key.finger), el("td.wide", key.address), el("td.wide.muted", moment(key.since))));
  return { node, show };
}

export function keysPage(main, parameters, signal) {
  if (!mayOnKeys("list")) {
    return fill(main, heading("Keys"), el("p.note", `Your roles (${session.identity.roles.join(", ")}) do not allow keys to be listed.`));
  }
  const [problem, report] = errorBox();
  const [changeProblem, reportChange] = errorBox();
  const actions = [["accept", "Accept", ".primary"], ["reject", "Reject", ".danger"]].filter(([action]) => mayOnKeys(action));
  const buttons = actions.map(([action, label, style]) => button(label, () => change(action, label, style), style));
  const search = input({ name: "key", type: "search", "aria-label": "Find a key", placeholder: "Find an id or fingerprint", oninput: draw });
  const [total, outcome, rest, none] = [el("span.total.muted"), el("p.done", { role: "status" }), empty(), empty("No key is waiting.")];
  const chosen = new Set();
  let [keys, shown] = [[], []];

  function choose(some, on) {
    for (const key of some) chosen[on ? "add" : "delete"](nameOf(key));
    draw();
  }
  const all = el("input", { type: "checkbox", name: "all", "aria-label": "Choose all that are shown", onchange: () => choose(shown, all.checked) });
  const pending = keyTable("Pending keys", actions.length > 0 && all, (key) => actions.length > 0 &&
    el("input", { type: "checkbox", "aria-label": `Choose ${key.id}`, onchange: (event) => choose([key], event.target.checked) }));
  const refused = keyTable("Refused keys", "State", (key) => badge(key.state));
  const refusedPanel = el("section.panel.flush.refused", { hidden: true },
    el("div.bar", el("h2", "Refused"), el("span.muted", "A denied key came with an id that another key has. ", el("code", "ctl key"), " changes these.")), refused.node);
  const choice = () => shown.filter((key) => chosen.has(nameOf(key)));

  function draw() {
    const found = keys.filter((key) => key.state !== "accepted" && nameOf(key).includes(search.value.trim())).sort((a, b) => natural(a.id, b.id));
    const [waiting, others] = [found.filter((key) => key.state === "pending"), found.filter((key) => key.state !== "pending")];
    shown = waiting.slice(0, MAX_ROWS);
    pending.show(shown).forEach((row, at) => actions.length && (row.querySelector("input").checked = chosen.has(nameOf(shown[at]))));
    refused.show(others.slice(0, MAX_ROWS));
    all.checked = shown.length > 0 && choice().length === shown.length;
    for (const one of buttons) one.disabled = choice().length === 0;
    pending.node.hidden = shown.length === 0;
    none.hidden = shown.length > 0;
    fill(none, search.value.trim() ? "No pending key matches." : "No key is waiting.");
    refusedPanel.hidden = others.length === 0;
    rest.hidden = Math.max(waiting.length, others.length) <= MAX_ROWS;
    fill(rest, `A list shows its first ${MAX_ROWS} keys. Search for the others.`);
    fill(total, ["pending", "accepted"].map((state) => `${number(keys.filter((key) => key.state === state).length)} ${state}`).join(", "));
  }

  async function refresh() {
    keys = await get("keys", signal);
    draw();
  }

  async function change(action, label, style) {
    const refs = choice().map(({ id, finger }) => ({ id, finger }));
    // Asked again after the dialog, during which a second key may have come.
    const uncontested = () => {
      const claims = keys.filter((key) => action === "accept" && key.contested && refs.some(({ id }) => id === key.id));
      if (claims.length === 0) return true;
      reportChange(new Error(`Nothing was accepted, because more than one key claims an id: ${
        claims.map((key) => `${key.id} has the ${key.state} key ${key.finger}, from ${key.address}`).join("; ")
      }. Leave that id out here, and run: ctl key accept ${claims[0].id} --finger FINGERPRINT`));
      return false;
    };
    const effect = action === "accept"
      ? ["An accepted minion gets jobs, files and its pillar. Compare each fingerprint with what ", el("code", "minion call --local key.finger"), " prints on the host."]
      : "A minion with a rejected key cannot join.";
    const body = [el("p", effect), el("dl.fingers", { tabindex: 0 }, refs.map(({ id, finger }) => [el("dt.id", id), el("dd.id", finger)]))];
    if (!uncontested() || !(await confirmed(`${label} ${counted(refs.length, "key")}?`, body, label, style))) return;
    fill(outcome);
    try {
      await refresh();
      if (!uncontested()) return;
      const { warning } = await post(`keys/${action}`, { keys: refs });
      chosen.clear();
      reportChange(null);
      fill(outcome, `${label}ed ${counted(refs.length, "key")}. `, warning);
      await refresh();
    } catch (error) {
      reportChange(error);
    }
  }

  for (const waiting of [pending.node, none, rest]) waiting.hidden = true;
  for (const one of buttons) one.disabled = true;
  fill(main, heading("Keys", total), problem, changeProblem, outcome,
    el("section.panel.flush", el("div.bar", el("h2", "Pending"), search, buttons,
      actions.length === 0 && el("span.muted", "Your roles may not accept or reject keys.")), pending.node, none), refusedPanel, rest);
  poll(signal, () => 2000 + keys.length / 2, refresh, report);
}
