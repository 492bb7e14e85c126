// Every state has a word, and a tone that is both a colour and a shape.

import { el } from "./dom.js";
import { number } from "./format.js";

// In the order in which they deserve attention.
const TONES = new Map([
  ["failed", "bad"], ["timed_out", "bad"], ["interrupted", "bad"], ["lost", "bad"], ["conflict", "bad"], ["denied", "bad"],
  ["expired", "warn"], ["cancelled", "warn"], ["disconnected", "warn"], ["would change", "warn"], ["skipped", "idle"],
  ["changed", "busy"], ["succeeded", "good"], ["connected", "good"], ["unchanged", "good"],
  ["running", "busy"], ["sent", "busy"], ["queued", "idle"], ["never seen", "idle"], ["rejected", "idle"],
]);
const RANKS = new Map([...TONES.keys()].map((state, rank) => [state, rank]));

export const toneOf = (state) => TONES.get(state) ?? "idle";
export const rankOf = (state) => RANKS.get(state) ?? RANKS.size;
export const wordFor = (state) => state.replace("_", " ");
export const badge = (state, count) => el(`span.badge.${toneOf(state)}`, count !== undefined && el("b", `${number(count)} `), wordFor(state));

export function presenceOf(minion) {
  if (minion.connected) return minion.conflict || minion.clash ? "conflict" : "connected";
  return minion.last_seen ? "disconnected" : "never seen";
}

export function tally(states) {
  const counts = {};
  for (const state of states) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

const ranked = (counts) => Object.entries(counts).filter(([, count]) => count > 0).sort(([a], [b]) => rankOf(a) - rankOf(b));

export const badges = (counts) => el("span.badges", ranked(counts).map(([state, count]) => badge(state, count)));

export function progressBar(counts) {
  const label = ranked(counts).map(([state, count]) => `${count} ${wordFor(state)}`).join(", ");
  return el("div.progress", { role: "img", "aria-label": label }, ranked(counts).map(([state, count]) => {
    const segment = el(`span.${toneOf(state)}`, { title: `${number(count)} ${wordFor(state)}` });
    segment.style.flexGrow = count;
    return segment;
  }));
}

// stateFilter is a legend whose entries can be pressed, to see one state alone.
export function stateFilter(onChange) {
  const buttons = new Map();
  const filter = { node: el("div.legend", { role: "group", "aria-label": "Show one state" }), chosen: null };
  filter.show = (counts) => {
    for (const state of Object.keys(counts).filter((one) => !buttons.has(one))) {
      const choice = el("button", { type: "button", onclick: () => ((filter.chosen = filter.chosen === state ? null : state), onChange()) });
      const [later] = [...buttons.keys()].filter((one) => rankOf(one) > rankOf(state)).sort((a, b) => rankOf(a) - rankOf(b));
      filter.node.insertBefore(choice, buttons.get(later) ?? null);
      buttons.set(state, choice);
    }
    for (const [state, choice] of buttons) {
      choice.hidden = !counts[state] && state !== filter.chosen;
      choice.setAttribute("aria-pressed", state === filter.chosen);
      choice.replaceChildren(badge(state, counts[state] ?? 0));
    }
  };
  return filter;
}
