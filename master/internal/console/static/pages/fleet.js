import { get, poll, post } from "../data/api.js";
import { mayRunAnything } from "../data/session.js";
import { cellMap } from "../parts/cellmap.js";
import { address, el, empty, errorBox, fill, form, heading, input, minionLink } from "../parts/dom.js";
import { counted, moment, natural, number } from "../parts/format.js";
import { badge, presenceOf, stateFilter, tally } from "../parts/states.js";
import { virtualTable } from "../parts/table.js";

export const TARGET_EXAMPLE = "web* and G@os:Debian and not L@web3";
const TYPING_PAUSE = 350;

function columns(withSyndic) {
  return [
    { title: "Minion", style: ".first", text: (minion) => minion.id, cell: (minion) => minionLink(minion.id) },
    { title: "State", text: presenceOf, cell: (minion) => badge(presenceOf(minion)) },
    {
      title: "Last seen", style: ".muted.medium", text: (minion) => (minion.connected ? "now" : (minion.last_seen ?? "")),
      cell: (minion) => (minion.connected ? "now" : minion.last_seen && moment(minion.last_seen)),
    },
    { title: "Address", style: ".wide", text: (minion) => minion.address },
    withSyndic && { title: "Syndic", style: ".wide", text: (minion) => minion.via ?? "" },
    { title: "Version", style: ".wide", text: (minion) => minion.version },
  ].filter(Boolean);
}

// A syndic is no target, so it stands apart from the minions.
function syndicsView(syndics) {
  return syndics.length > 0 && el("section.panel.syndics",
    syndics.map(({ syndic }) => syndic.notice && el("p.note", syndic.notice)),
    el("div.badges", el("h2", "Syndics"), syndics.map((one) => el("span", el("span.id", one.id), " ", badge(presenceOf(one))))));
}

export function fleetPage(main, parameters, signal) {
  const [problem, report] = errorBox();
  const [targetProblem, reportTarget] = errorBox();
  const target = input({ name: "filter", type: "search", "aria-label": "Target", placeholder: `Filter by target, as in ${TARGET_EXAMPLE}`, value: parameters.get("tgt") });
  const run = el("a.button", { hidden: !mayRunAnything() });
  const [total, listing, nothing] = [el("span.total.muted", { role: "status" }, "Loading…"), el("div"), empty()];
  const syndics = el("div");
  const legend = stateFilter(draw);
  const map = cellMap(signal, (id) => (location.hash = address("minion", { id })));
  const results = el("div", { hidden: true }, el("section.panel", el("div.bar", legend.node), map.node, nothing), el("section.panel.flush", listing));
  // matched is null without a filter. applied is the target that gave it.
  let [minions, matched, applied, asked] = [null, null, "", 0];
  let table, hasSyndic, typing;

  function draw() {
    if (!minions) return;
    const taken = matched ? minions.filter((minion) => matched.has(minion.id)) : minions;
    const shown = taken.filter((minion) => !legend.chosen || presenceOf(minion) === legend.chosen);
    const withSyndic = minions.some((minion) => minion.via);
    if (withSyndic !== hasSyndic) fill(listing, (table = virtualTable("Minions", columns((hasSyndic = withSyndic)))).node);
    results.hidden = false;
    nothing.hidden = shown.length > 0;
    map.node.hidden = listing.parentNode.hidden = shown.length === 0;
    fill(nothing, minions.length ? "No minion matches." : "No minions yet. One appears here when its key is accepted.");
    const summary = (shown.length < minions.length || matched ? `${number(shown.length)} of ` : "") + counted(minions.length, "minion");
    if (total.textContent !== summary) fill(total, summary);
    fill(run, applied ? "Run on this target…" : "Run…");
    run.href = address("run", applied ? { tgt: applied } : {});
    legend.show(tally(taken.map(presenceOf)));
    map.show(shown.map((minion) => ({ id: minion.id, state: presenceOf(minion) })));
    table.show(shown);
  }

  async function filter() {
    const [tgt, turn] = [target.value.trim(), ++asked];
    let failure = null;
    try {
      const preview = tgt && (await post("preview", { tgt, tgt_type: "compound" }, signal));
      if (turn !== asked || signal.aborted) return;
      [matched, applied] = [preview ? new Set(preview.minions) : null, tgt];
      history.replaceState(null, "", tgt ? address("fleet", { tgt }) : "#/fleet");
    } catch (error) {
      if (turn !== asked) return;
      failure = error;
    }
    reportTarget(failure);
    // A refused target is not asked for again until it is edited, and what is shown is not its result.
    target.ariaInvalid = String(Boolean(failure && !failure.passing));
    results.classList.toggle("stale", Boolean(failure));
    draw();
  }

  target.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => signal.aborted || filter(), TYPING_PAUSE);
  });
  fill(main, heading("Fleet", total), form(filter, el("div.toolbar", target, run)), targetProblem, problem, syndics, results);

  // No event tells of a disconnection, and the events carry every job's results: asking is cheaper.
  poll(signal, () => 2000 + minions.length / 2, async () => {
    const accepted = (await get("minions", signal)).sort((a, b) => natural(a.id, b.id));
    minions = accepted.filter((one) => !one.syndic);
    fill(syndics, syndicsView(accepted.filter((one) => one.syndic)));
    if (target.ariaInvalid === "true") draw();
    else await filter();
  }, report);
}
