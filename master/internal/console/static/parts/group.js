// The minions that gave one answer, and that answer.

import { isOpen } from "../data/answers.js";
import { isStateRun, statesOf } from "../data/staterun.js";
import { el, fill, minionLink } from "./dom.js";
import { clipped, counted, natural, number } from "./format.js";
import { badge, badges, tally } from "./states.js";
import { paged, valueView } from "./valueview.js";

const NAMED = 8;
const MAX_NAME = 300;

// idList names minions, a page at a time.
export function idList(ids, nodeOf = minionLink) {
  function* nodes() {
    for (const id of [...ids].sort(natural)) yield nodeOf(id);
  }
  return paged(el("div.ids"), nodes(), 200);
}

function stateView(state) {
  return el("div.state",
    el("div.title", badge(state.outcome), el("b.id", clipped(state.id, MAX_NAME)),
      el("span.muted.id", clipped(state.function, MAX_NAME), state.name !== state.id && ` ${clipped(state.name, MAX_NAME)}`)),
    state.comment && el("div.comment", valueView(state.comment)),
    state.warnings && valueView(new Map([["warnings", state.warnings]])),
    state.changes && el("div.changes", valueView(state.changes, { diffs: true })));
}

function stateList(states) {
  function* nodes() {
    for (const state of states) yield stateView(state);
  }
  return paged(el("div"), nodes(), 50);
}

// folded builds its content when it is first opened.
function folded(style, summary, build, open = false) {
  const node = el(`details${style}`, { open }, summary);
  if (open) node.append(build());
  else node.addEventListener("toggle", () => node.append(build()), { once: true });
  return node;
}

function runView(run) {
  const states = statesOf(run);
  const isQuiet = (state) => state.outcome === "unchanged" && !state.warnings;
  const quiet = states.filter(isQuiet);
  return el("div.run", stateList(states.filter((state) => !isQuiet(state))),
    quiet.length > 0 && folded(".quiet", el("summary", `${counted(quiet.length, "state")} with nothing to change`), () => stateList(quiet)));
}

function answerView(group, jid) {
  if (group.tooLarge) return el("p.note", "This is more than the console holds. See it with ", el("code", `ctl job show ${jid}`), ".");
  return el("div", group.truncated && el("p.note", `The minion left out ${counted(group.truncated, "byte")} of output.`),
    isStateRun(group.value) ? runView(group.value) : valueView(group.value));
}

function gistOf(value) {
  if (isStateRun(value)) return ["States: ", badges(tally(statesOf(value).map((state) => state.outcome)))];
  return typeof value === "string" && el("span.excerpt.id", clipped(value, 80));
}

// groupView returns a node whose update(ids) says which of the group's minions to name.
export function groupView(group, jid, open) {
  const [count, names, members] = [el("b.count"), el("span.names.id"), el("div")];
  const everyone = el("details.everyone", { ontoggle: listMembers }, el("summary", "List the minions"), members);
  const summary = el("summary", badge(group.state), count, names,
    el("span.gist", Boolean(group.retcode) && el("span", `return code ${group.retcode}`), gistOf(group.value)));
  const node = folded(".group", summary, () => el("div.body", !isOpen(group.state) && answerView(group, jid), everyone), open);
  let [ids, shown] = [[], ""];
  function listMembers() {
    if (everyone.open) fill(members, idList(ids));
  }
  node.update = (current) => {
    ids = current;
    const first = ids.slice(0, NAMED).sort(natural).join(", ") + (ids.length > NAMED ? ", …" : "");
    if (shown === `${ids.length} ${group.ids.size} ${first}`) return;
    shown = `${ids.length} ${group.ids.size} ${first}`;
    fill(count, ids.length < group.ids.size && `${number(ids.length)} of `, counted(group.ids.size, "minion"));
    fill(names, first);
    listMembers();
  };
  return node;
}
