import { get, persist, post } from "../data/api.js";
import { mayRun, mayRunAnything, session } from "../data/session.js";
import { splitWords } from "../data/words.js";
import { address, button, el, empty, errorBox, facts, field, fill, form, heading, input } from "../parts/dom.js";
import { clipped, counted, number } from "../parts/format.js";
import { idList } from "../parts/group.js";
import { badge } from "../parts/states.js";
import { TARGET_EXAMPLE } from "./fleet.js";

// planView shows what would be sent, and has the only button that sends it.
function planView(plan, preview, away, signal) {
  const [problem, report] = errorBox();
  const { minions, missing, denied } = preview;
  // A list, since the target may take other minions by now. The key makes a repeat give the same job.
  const submission = { ...plan, tgt: minions.join(","), tgt_type: "list", idempotency_key: crypto.randomUUID() };
  const send = button(`Run on ${counted(minions.length, "minion")}`, async () => {
    send.disabled = true;
    try {
      const receipt = await post("jobs", submission);
      if (!signal.aborted) location.hash = address("job", { jid: receipt.jid });
    } catch (error) {
      const unsure = error.passing && error.status !== 401;
      report(unsure ? new Error(`${error.message}\nThe job may have started. Press the button again to find out: it will not run twice.`) : error);
      send.disabled = false;
    }
  }, ".primary");
  const absent = minions.filter((id) => away.has(id)).length;
  return [
    facts([["Function", el("span.id", plan.fun)],
      plan.arg.length > 0 && ["Arguments", el("span.words", plan.arg.map((word) => el("code", clipped(word, 2000) || "''")))],
      ["Pace", plan.rollout ? `${plan.rollout.batch} at a time` : "All at once"]]),
    denied && el("p.note", `Left out: ${counted(denied, "minion")} on which your roles do not allow ${plan.fun}.`),
    missing.length > 0 && el("p.note", `Left out, with no accepted key: ${clipped(missing.join(", "), 500)}`),
    absent > 0 && el("p.note", `Not connected: ${number(absent)} of these. The job expires there unless they are back in time.`),
    minions.length ? idList(minions, (id) => el("span.id", id, away.has(id) && badge("disconnected"))) : empty("No minion would get this job."),
    problem, minions.length > 0 && el("div.actions", send),
  ];
}

export function runPage(main, parameters, signal) {
  if (!mayRunAnything()) {
    return fill(main, heading("Run"), el("p.note", `Your roles (${session.identity.roles.join(", ")}) allow no function to be run.`));
  }
  const draft = session.draft ?? {};
  const [problem, report] = errorBox();
  const target = input({ name: "tgt", required: true, placeholder: TARGET_EXAMPLE, value: parameters.get("tgt") ?? draft.target });
  const name = input({ name: "fun", required: true, list: "functions", placeholder: "test.ping", value: draft.name });
  const words = input({ name: "arg", value: draft.words });
  const batch = input({ name: "batch", placeholder: "All at once", value: draft.batch });
  const test = el("input", { type: "checkbox", name: "test", checked: draft.test });
  const [suggestions, help, planned] = [el("datalist", { id: "functions" }), el("section.panel.help", { hidden: true }), el("div.plan", { "aria-live": "polite" })];
  let [catalog, edits] = [new Map(), 0];

  function readPlan() {
    const plan = { fun: name.value.trim(), arg: splitWords(words.value) };
    if (test.checked) {
      // Any other function would take test=True for a plain argument, and act.
      const entry = catalog.get(plan.fun);
      if (!(entry ? entry.parameters?.includes("test") : plan.fun.startsWith("state."))) {
        throw new Error(`${plan.fun} has no test mode, so it would really run. Clear "Test only" if you want that.`);
      }
      if (plan.arg.some((word) => word.startsWith("test="))) throw new Error('The arguments have test= too. Remove it, or clear "Test only".');
      plan.arg.push("test=True");
    }
    if (batch.value.trim()) plan.rollout = { batch: batch.value.trim() };
    return plan;
  }

  function showHelp() {
    const entry = catalog.get(name.value.trim());
    help.hidden = !entry;
    fill(help, el("pre", entry?.doc));
  }

  function edited() {
    edits++;
    session.draft = { target: target.value, name: name.value, words: words.value, batch: batch.value, test: test.checked };
    report(null);
    fill(planned, empty("The preview shows who would get the job. Nothing is sent before you have seen it."));
    showHelp();
  }

  async function preview() {
    edited();
    const turn = edits;
    try {
      const plan = readPlan();
      const [found, minions] = await Promise.all([post("preview", { tgt: target.value, tgt_type: "compound", fun: plan.fun }, signal), get("minions", signal)]);
      const away = new Set(minions.filter((minion) => !minion.connected).map((minion) => minion.id));
      if (turn === edits) fill(planned, planView(plan, found, away, signal));
    } catch (error) {
      if (turn === edits) report(error);
    }
  }

  const fields = form(preview, field("Target", target), field("Function", name), suggestions,
    field("Arguments", words, "Split as a shell would, so quote a command: 'df -h /' timeout=10"),
    el("div.pair", field("Batch", batch, "A number, or a share such as 10%"), el("label.check", test, "Test only", el("code", "test=True"))),
    problem, el("div.actions", el("button", "Preview")));
  fields.addEventListener("input", edited);
  fill(main, heading("Run"), el("div.columns", el("section.panel", fields), el("section.panel", el("div.bar", el("h2", "Preview")), planned)), help);
  edited();
  (target.value ? name : target).focus();

  persist(signal, async () => {
    const entries = await get("../console/functions.json", signal);
    catalog = new Map(entries.map((entry) => [entry.name, entry]));
    fill(suggestions, entries.filter((entry) => mayRun(entry.name)).map((entry) => el("option", { value: entry.name }, entry.help)));
    showHelp();
  }, (error) => error && report(error));
}
