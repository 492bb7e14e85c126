// Calls to /v1, and what happens when they fail.

import { session } from "./session.js";

const ANSWER_LIMIT = 60_000;
// A stream has a heartbeat every 10 s.
const SILENCE_LIMIT = 25_000;
const RETRY_INTERVAL = 1500;
// How long a stream may keep the browser from painting and taking input.
const TURN = 20;

export const connection = { onChange() {}, onExpiry() {} };

export class CallError extends Error {
  // status is 0 if there was no answer.
  constructor(status, message) {
    super(message);
    this.status = status;
    // A passing error is shown by the frame, and is worth another try.
    this.passing = [0, 401, 502, 503, 504].includes(status);
  }
}

// watched turns a failure of the network into a CallError.
async function watched(transfer, signal) {
  try {
    return await transfer;
  } catch {
    signal?.throwIfAborted();
    connection.onChange(true);
    throw new CallError(0, "The master does not answer.");
  }
}

async function open(path, body, signal, limit) {
  const token = path === "login" ? null : session.token;
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...(body && { "Content-Type": "application/json" }) };
  const response = await watched(fetch(`../v1/${path}`, {
    method: body ? "POST" : "GET", body: body && JSON.stringify(body), headers,
    signal: signal ? AbortSignal.any([signal, limit]) : limit,
  }), signal);
  connection.onChange(response.status >= 502);
  if (response.ok) return response;
  if (response.status === 401 && token && token === session.token) {
    session.token = null;
    connection.onExpiry();
  }
  const failure = await response.json().catch(() => null);
  throw new CallError(response.status, failure?.message ?? `The answer was HTTP ${response.status}.`);
}

async function call(path, body, signal, form) {
  const response = await open(path, body, signal, AbortSignal.timeout(ANSWER_LIMIT));
  return watched(response[form](), signal);
}

export const get = (path, signal) => call(path, undefined, signal, "json");
export const getText = (path, signal) => call(path, undefined, signal, "text");
export const post = (path, body, signal) => call(path, body, signal, "json");

// stream passes each line to take, which may be async, until the stream closes.
export async function stream(path, signal, take) {
  const closing = new AbortController();
  async function promptly(transfer) {
    const timer = setTimeout(() => closing.abort(), SILENCE_LIMIT);
    return transfer.finally(() => clearTimeout(timer));
  }
  try {
    const response = await promptly(open(path, undefined, signal, closing.signal));
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let begun = "", turnBegan = performance.now(); ; ) {
      const { done, value } = await watched(promptly(reader.read()), signal);
      if (done) return;
      const lines = value.split("\n");
      lines[0] = begun + lines[0];
      begun = lines.pop();
      for (const line of lines) {
        signal.throwIfAborted();
        await take(line);
        if (performance.now() - turnBegan > TURN) {
          await nextTurn();
          turnBegan = performance.now();
        }
      }
    }
  } finally {
    closing.abort();
  }
}

// A timer would be slowed to one a second in a tab that is in the background.
function nextTurn() {
  const channel = new MessageChannel();
  return new Promise((resolve) => {
    channel.port1.onmessage = resolve;
    channel.port2.postMessage(null);
  }).then(() => channel.port1.close());
}

const sleep = (time) => new Promise((resolve) => setTimeout(resolve, time));

// poll repeats step until it returns true or signal is aborted. It rests while nobody is logged in or
// looking. It gives errors to report, and null after a success. A refusal ends it, since each is audited.
export async function poll(signal, interval, step, report = () => {}) {
  for (let first = true; !signal.aborted; first = false) {
    if (!session.token || (document.hidden && !first)) {
      await sleep(250);
      continue;
    }
    try {
      const finished = await step();
      report(null);
      if (finished) return;
      await sleep(interval());
    } catch (error) {
      if (signal.aborted) return;
      if (error.status !== 0 && error.status !== 401) report(error);
      if (!error.passing && error.status !== 500) return;
      await sleep(RETRY_INTERVAL);
    }
  }
}

// persist tries step until it has succeeded once.
export const persist = (signal, step, report) => poll(signal, () => 0, () => step().then(() => true), report);
