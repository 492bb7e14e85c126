// How a job stands on its targets, with identical answers folded into groups.

import { dropIncidentals, isStateRun } from "./staterun.js";
import { canonical, fromBase64, joinBytes, parseJSON, unpack } from "./values.js";

const MiB = 1 << 20;
// MAX_ANSWER holds a command's whole output. Of a text, the size is cheap; of a list or map, each item costs.
const MAX_ANSWER = 33 * MiB;
const MAX_STRUCTURE = 8 * MiB;
// MAX_HELD is for all different answers together. Those beyond it are still folded and counted.
const MAX_HELD = 128 * MiB;
const MAX_PLAIN_KEY = 4096;
const MAX_TAIL = 4096;
const PACKED_TEXT = 0xdb;

export const isOpen = (state) => ["queued", "sent", "running"].includes(state);

async function keyOf(text) {
  if (text.length <= MAX_PLAIN_KEY) return text;
  return `#${new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)))}`;
}

export class Answers {
  minions = [];
  // A group has a key, a state and ids; once ended, also a retcode, and a value or tooLarge.
  groups = new Map();
  groupOf = new Map();
  // tails has the latest output of each target that is open.
  tails = new Map();
  #parts = [];
  #partsSize = 0;
  #held = 0;

  // take reads one line of /v1/jobs/JID/targets, and returns it.
  async take(line) {
    const update = JSON.parse(line);
    if (update.job) {
      this.minions = update.minions ?? [];
      this.#takeParts();
    } else if (update.part) {
      this.#partsSize += update.part.length * 0.75;
      if (this.#partsSize <= MAX_ANSWER) this.#parts.push(fromBase64(update.part));
    } else if (update.target) {
      await this.#settle(update.target, line);
    } else if (update.output) {
      this.#append(update.output);
    }
    return update;
  }

  counts() {
    const counts = {};
    for (const { state, ids } of this.groups.values()) counts[state] = (counts[state] ?? 0) + ids.size;
    return counts;
  }

  #takeParts() {
    const taken = { parts: this.#parts, size: this.#partsSize };
    this.#parts = [];
    this.#partsSize = 0;
    return taken;
  }

  async #settle(target, line) {
    const { id, state, retcode, truncated } = target;
    const { parts, size } = this.#takeParts();
    // A stream that is opened again repeats what is known.
    if (this.groupOf.get(id)?.state === state) return;
    if (isOpen(state)) return this.#move(id, { key: state, state });
    this.tails.delete(id);
    const group = { state, retcode, truncated };
    if (size > (parts[0]?.[0] === PACKED_TEXT ? MAX_ANSWER : MAX_STRUCTURE)) {
      return this.#move(id, { ...group, key: `large ${id}`, tooLarge: true });
    }
    let value;
    if (size) value = unpack(joinBytes(parts));
    else if (target.return_msgpack) value = unpack(fromBase64(target.return_msgpack));
    else value = parseJSON(line).get("target").get("return") ?? null;
    if (isStateRun(value)) dropIncidentals(value);
    const text = canonical(value);
    group.key = `${state} ${retcode} ${truncated} ${await keyOf(text)}`;
    if (!this.groups.has(group.key)) {
      group.tooLarge = this.#held + text.length > MAX_HELD;
      if (!group.tooLarge) {
        group.value = value;
        this.#held += text.length;
      }
    }
    this.#move(id, group);
  }

  #move(id, to) {
    const from = this.groupOf.get(id);
    from?.ids.delete(id);
    if (from?.ids.size === 0) this.groups.delete(from.key);
    if (!this.groups.has(to.key)) this.groups.set(to.key, { ...to, ids: new Set() });
    const group = this.groups.get(to.key);
    group.ids.add(id);
    this.groupOf.set(id, group);
  }

  #append({ id, offset, data }) {
    if (!isOpen(this.groupOf.get(id)?.state ?? "sent")) return;
    const tail = this.tails.get(id) ?? { end: 0, text: "", decoder: new TextDecoder() };
    const bytes = fromBase64(data ?? "");
    if (offset + bytes.length <= tail.end) return;
    if (offset > tail.end) tail.text += `${tail.text && "\n"}[… some output was missed]\n`;
    tail.text = (tail.text + tail.decoder.decode(bytes.subarray(Math.max(tail.end - offset, 0)), { stream: true })).slice(-MAX_TAIL);
    tail.end = offset + bytes.length;
    this.tails.set(id, tail);
  }
}
