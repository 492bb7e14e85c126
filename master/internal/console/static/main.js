// The frame around every page: the login, the navigation and the address.

import { connection, get, poll, post } from "./data/api.js";
import { mayOnKeys, mayRunAnything, session } from "./data/session.js";
import { fleetPage } from "./pages/fleet.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { keysPage } from "./pages/keys.js";
import { loginForm } from "./pages/login.js";
import { minionPage } from "./pages/minion.js";
import { runPage } from "./pages/run.js";
import { el, empty, fill, heading } from "./parts/dom.js";

const IDENTITY_INTERVAL = 4000;

const [gate, shell, nav, main, who] = ["#gate", "#shell", "nav", "main", "#who"].map((name) => document.querySelector(name));
const pages = new Map([
  ["fleet", { show: fleetPage, tab: "fleet" }],
  ["minion", { show: minionPage, tab: "fleet" }],
  ["run", { show: runPage, tab: "run" }],
  ["jobs", { show: jobsPage, tab: "jobs" }],
  ["job", { show: jobPage, tab: "jobs" }],
  ["keys", { show: keysPage, tab: "keys" }],
]);
let leaving = new AbortController();

function closePage() {
  leaving.abort();
  leaving = new AbortController();
  fill(main);
}

function openPage() {
  if (!session.identity) return;
  closePage();
  const [, name, rest] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const page = pages.get(name || "fleet");
  const tabs = [["fleet", "Fleet"], mayRunAnything() && ["run", "Run"], ["jobs", "Jobs"], mayOnKeys("list") && ["keys", "Keys"]];
  fill(nav, tabs.filter(Boolean).map(([tab, label]) => el("a", { href: `#/${tab}`, "aria-current": tab === page?.tab && "page" }, label)));
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  if (page) page.show(main, new URLSearchParams(rest), leaving.signal);
  else fill(main, heading("No such page"), empty("The address may be cut short. ", el("a", { href: "#/" }, "Go to the fleet.")));
}

// The page outlives an expired session, hidden, unless the next one is another user's or has other rights.
function admit(identity) {
  const rights = (one) => JSON.stringify({ ...one, via: null });
  const changed = rights(identity) !== rights(session.identity);
  if (changed) session.draft = null;
  session.identity = identity;
  fill(gate);
  fill(who, identity.user, el("span.muted", ` · ${identity.roles.join(", ")}`));
  shell.hidden = false;
  if (changed) openPage();
}

function askForLogin(reason) {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  shell.hidden = true;
  loginForm(gate, reason, async () => admit(await get("whoami")));
}

async function logOut() {
  let reason = "";
  try {
    await post("logout", {});
  } catch (error) {
    if (error.status !== 401) reason = "This tab has forgotten the session, but the master could not end it. It lasts until it expires.";
  }
  session.token = session.identity = session.draft = null;
  closePage();
  askForLogin(reason);
}

connection.onChange = (lost) => (document.querySelector("#offline").hidden = !lost);
connection.onExpiry = () => askForLogin("Your session has ended. Log in to go on where you were.");
document.querySelector("#logout").addEventListener("click", logOut);
addEventListener("hashchange", openPage);

if (!session.token) askForLogin("");
// On every page, this notices a lost master, an ended session and changed roles.
poll(new AbortController().signal, () => IDENTITY_INTERVAL, async () => {
  const token = session.token;
  try {
    const identity = await get("whoami");
    if (session.token === token) admit(identity);
  } catch (error) {
    if (error.passing || error.status === 500) return;
    session.token = null;
    askForLogin(error.message);
  }
});
