import { Answers, isOpen } from "../data/answers.js";
import { CallError, get, poll, post, stream } from "../data/api.js";
import { mayRun } from "../data/session.js";
import { joinWords } from "../data/words.js";
import { cellMap } from "../parts/cellmap.js";
import { button, confirmed, el, empty, errorBox, facts, fill, heading, input, keyed, minionLink } from "../parts/dom.js";
import { clipped, counted, moment, natural, number } from "../parts/format.js";
import { groupView } from "../parts/group.js";
import { targetOf } from "../parts/jobtable.js";
import { progressBar, rankOf, stateFilter } from "../parts/states.js";

const DRAW_INTERVAL = 150;
const GROUPS_PAGE = 50;
const GROUPS_OPEN = 5;
const TAILS = 12;
// Following makes every target send its output, so for a larger job it has to be asked for.
const MAX_FOLLOWED = 200;

export function jobPage(main, parameters, signal) {
  const jid = parameters.get("jid");
  if (!jid) return location.replace("#/jobs");
  const path = `jobs/${encodeURIComponent(jid)}`;
  const answers = new Answers();
  const [problem, report] = errorBox();
  const [cancelProblem, reportCancel] = errorBox();
  const [progress, groupList, tailList, ended] = [el("div"), el("div.groups"), el("div.tails"), el("span.ended.muted", { role: "status" })];
  const legend = stateFilter(draw);
  const search = input({ name: "minion", type: "search", "aria-label": "Find a minion", placeholder: "Find a minion", oninput: draw });
  const map = cellMap(signal, (id) => ((search.value = search.value === id ? "" : id), draw()));
  const follow = el("input", { type: "checkbox", name: "follow", onchange: () => reopening.abort() });
  const following = el("label.check", follow, "Live output");
  const cancel = button("Cancel job", cancelJob, ".danger");
  const more = button("", () => ((groupsShown += GROUPS_PAGE), draw()));
  const nothing = empty("No minion matches.");
  let [groupsShown, order, reopening, timer, job, unfolded] = [GROUPS_PAGE, [], new AbortController(), null, null, new Set()];

  const showGroups = keyed(groupList, ({ group }) => group.key, ({ group }) => groupView(group, jid, unfolded.has(group)));
  const showTails = keyed(tailList, (id) => id, (id) => el("section.panel.tail", minionLink(id), el("div.scroll", el("pre"))));

  function matcher() {
    const text = search.value.trim();
    return answers.groupOf.has(text) ? (id) => id === text : (id) => id.includes(text);
  }

  function drawGroups(matches) {
    const groups = [...answers.groups.values()].filter((group) => !legend.chosen || group.state === legend.chosen)
      .map((group) => ({ group, ids: [...group.ids].filter(matches) })).filter(({ ids }) => ids.length > 0)
      .sort((a, b) => rankOf(a.group.state) - rankOf(b.group.state) || b.group.ids.size - a.group.ids.size);
    const shown = groups.slice(0, groupsShown);
    unfolded = new Set(shown.slice(0, GROUPS_OPEN).map(({ group }) => group).filter((group) => !isOpen(group.state)));
    showGroups(shown).forEach((node, at) => node.update(shown[at].ids));
    more.hidden = groups.length === shown.length;
    fill(more, `Show more of the ${number(groups.length)} different answers`);
    nothing.hidden = groups.length > 0 || answers.groups.size === 0;
  }

  function drawTails(matches) {
    const ids = follow.checked ? [...answers.tails.keys()].filter(matches).slice(0, TAILS).sort(natural) : [];
    showTails(ids).forEach((node, at) => {
      const { text, end } = answers.tails.get(ids[at]);
      if (node.end !== end) fill(node.querySelector("pre"), text.replaceAll("\r\n", "\n"));
      node.end = end;
    });
  }

  function draw() {
    clearTimeout(timer);
    timer = null;
    const counts = answers.counts();
    const done = Object.entries(counts).reduce((sum, [state, count]) => sum + (isOpen(state) ? 0 : count), 0);
    const total = answers.minions.length;
    if (order.length !== total) order = answers.minions.toSorted(natural);
    const summary = done === total ? `Done on ${counted(total, "minion")}` : `${number(done)} of ${number(total)} ended`;
    if (ended.textContent !== summary) fill(ended, summary);
    following.hidden = job.done || done === total;
    cancel.hidden = following.hidden || !mayRun(job.fun);
    fill(progress, progressBar(counts));
    legend.show(counts);
    map.show(order.map((id) => ({ id, state: answers.groupOf.get(id)?.state ?? "queued" })));
    drawGroups(matcher());
    drawTails(matcher());
  }

  async function cancelJob() {
    const effect = el("p", `This stops ${job.fun} wherever it has not ended. What it has already done stays done.`);
    if (!(await confirmed("Cancel this job?", effect, "Cancel the job", ".danger"))) return;
    await post(`${path}/cancel`, {}).then(() => reportCancel(null), reportCancel);
  }

  function frame() {
    const total = Object.values(job.states).reduce((sum, count) => sum + count, 0);
    follow.checked = total <= MAX_FOLLOWED;
    following.hidden = cancel.hidden = more.hidden = nothing.hidden = true;
    fill(main, heading(job.fun, el("span.arguments.id", clipped(joinWords(job.arg ?? []), 2000)), el("span.end", cancel)), problem, cancelProblem,
      el("section.panel",
        facts([["Job", el("span.id", job.jid)], ["Started", moment(job.created)], ["User", job.user], job.origin && ["From", minionLink(job.origin)], ["Target", el("span.id", targetOf(job))]]),
        progress, el("div.bar", legend.node, ended), map.node),
      el("div.bar", el("h2", "Answers"), following, search), tailList, groupList, nothing, el("div.actions", more));
  }

  // watch returns whether it saw the job's end.
  async function watch() {
    if (!job) {
      job = await get(path, signal);
      frame();
    }
    reopening = new AbortController();
    let finished = false;
    try {
      await stream(`${path}/targets?wait=true&follow=${follow.checked && !job.done}`, AbortSignal.any([signal, reopening.signal]), async (line) => {
        const update = await answers.take(line);
        if (update.error) throw new CallError(500, update.error.message);
        if (update.job) report(null);
        finished ||= Boolean(update.end);
        timer ??= setTimeout(draw, DRAW_INTERVAL + answers.minions.length / 30);
      });
    } catch (error) {
      if (!reopening.signal.aborted) throw error;
    }
    if (finished) draw();
    return finished;
  }

  signal.addEventListener("abort", () => clearTimeout(timer));
  fill(main, heading("Job"), problem);
  poll(signal, () => 300, watch, report);
}
