import { get, poll } from "../data/api.js";
import { address, el, errorBox, fill, heading } from "../parts/dom.js";
import { jobKey, jobTable } from "../parts/jobtable.js";

const PAGE = 50;

export function jobsPage(main, parameters, signal) {
  const [problem, report] = errorBox();
  const [before, active] = [parameters.get("before"), parameters.get("active") === "true"];
  const choice = active ? { active } : {};
  const table = jobTable(false);
  const older = el("a.button", { hidden: true }, "Older");
  const onlyActive = el("input", { type: "checkbox", checked: active, onchange: () => (location.hash = address("jobs", active ? {} : { active: true })) });

  fill(main, heading("Jobs", el("label.check.end", onlyActive, "Only those not done")), problem, el("section.panel.flush", table.node),
    el("div.actions", before && el("a.button", { href: address("jobs", choice) }, "Newest"), older));
  poll(signal, () => 3000, async () => {
    // One more than is shown tells whether there is another page.
    const jobs = await get(`jobs?${new URLSearchParams({ limit: PAGE + 1, ...choice, ...(before && { before }) })}`, signal);
    table.show(jobs.slice(0, PAGE));
    older.hidden = jobs.length <= PAGE;
    if (!older.hidden) older.href = address("jobs", { ...choice, before: jobKey(jobs[PAGE - 1]) });
  }, report);
}
