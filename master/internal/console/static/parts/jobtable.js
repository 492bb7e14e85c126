// A listing of jobs.

import { joinWords } from "../data/words.js";
import { address, el, empty, keyed } from "./dom.js";
import { clipped, moment } from "./format.js";
import { badge, badges, progressBar } from "./states.js";

export const jobKey = (job) => (job.origin ? `${job.jid}@${job.origin}` : job.jid);
export const targetOf = (job) => [clipped(job.tgt, 300), job.tgt_type !== "glob" && el("span.muted", ` (${job.tgt_type})`)];

// For one minion, a job has one state and its target says little.
export function jobTable(forOneMinion) {
  const body = el("tbody");
  const none = empty("No jobs.");
  const titles = [["Function", ""], !forOneMinion && ["Target", ".wide.target"], ["State", ".outcome"], !forOneMinion && ["User", ".wide.user"], ["Started", ".when.medium"]];
  const table = el("table", { "aria-label": "Jobs" },
    el("thead", el("tr", titles.filter(Boolean).map(([title, style]) => el(`th${style}`, { scope: "col" }, title)))), body);
  const showRows = keyed(body, (job) => jobKey(job) + JSON.stringify(job.states), (job) => el("tr",
    el("td.id", el("a", { href: address("job", { jid: jobKey(job) }) }, job.fun), el("span.muted", ` ${clipped(joinWords(job.arg ?? []), 200)}`)),
    !forOneMinion && el("td.id.wide", targetOf(job)),
    el("td", forOneMinion ? badge(Object.keys(job.states)[0]) : el("div.standing", progressBar(job.states), badges(job.states))),
    !forOneMinion && el("td.wide", job.user), el("td.muted.medium", moment(job.created))));
  none.hidden = true;
  return {
    node: el(`div.jobs${forOneMinion ? ".own" : ""}`, table, none),
    show(jobs) {
      none.hidden = jobs.length > 0;
      showRows(jobs);
    },
  };
}
