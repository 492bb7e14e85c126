// A value as indented lines, a page at a time.

import { button, el } from "./dom.js";
import { clipped } from "./format.js";

const PAGE_LINES = 200;
const PAGE_SIZE = 20_000;
const MAX_LINE = 2000;

const isNested = (value) => (value instanceof Map ? value.size > 0 : Array.isArray(value) && value.length > 0);
const isBlock = (value) => value instanceof Uint8Array || (typeof value === "string" && (value.length > MAX_LINE || value.includes("\n")));

// Such a list, as of a processor's flags, reads better on one line.
const isWordList = (value) => Array.isArray(value) && value.length <= 300 && value.every((item) => typeof item === "string" && /^[\w.:/-]{1,40}$/.test(item));

function scalarText(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (value instanceof Map) return "{}";
  if (Array.isArray(value)) return "[]";
  return value === "" ? '""' : String(value);
}

function diffKind(line) {
  return { "+": "added", "-": "removed", "@": "hunk" }[line[0]] ?? "context";
}

function* textLines(text, depth, isDiff) {
  // A diff's first two lines name no file.
  if (isDiff) text = text.replace(/^--- ?\n\+\+\+ ?\n/, "");
  for (let at = 0, end; at < text.length; at = end + 1) {
    end = text.indexOf("\n", at);
    if (end < 0) end = text.length;
    // In a diff, the carriage return may be the change.
    const line = text.slice(at, !isDiff && end < text.length && text[end - 1] === "\r" ? end - 1 : end);
    const kind = isDiff ? diffKind(line) : "text";
    for (let from = 0; from === 0 || from < line.length; from += MAX_LINE) yield { depth, kind, text: line.slice(from, from + MAX_LINE) };
  }
}

function* byteLines(bytes, depth) {
  yield { depth, kind: "literal", text: `${bytes.length} bytes` };
  for (let at = 0; at < bytes.length; at += 32) {
    yield { depth, kind: "literal", text: Array.from(bytes.subarray(at, at + 32), (byte) => byte.toString(16).padStart(2, "0")).join(" ") };
  }
}

function* linesOf(value, depth, diffs, label = "") {
  if (label && isNested(value) && isWordList(value)) {
    yield { depth, label, kind: "text", text: `[${value.join(", ")}]` };
    return;
  }
  if (!isNested(value) && !isBlock(value)) {
    yield { depth, label, kind: typeof value === "string" && value ? "text" : "literal", text: scalarText(value) };
    return;
  }
  if (label) yield { depth: depth++, label, kind: "text", text: "" };
  if (value instanceof Uint8Array) yield* byteLines(value, depth);
  else if (typeof value === "string") yield* textLines(value, depth, diffs && label === "diff: ");
  else if (Array.isArray(value)) for (const item of value) yield* linesOf(item, depth, diffs, "- ");
  else for (const [key, item] of value) yield* linesOf(item, depth, diffs, `${clipped(scalarText(key), MAX_LINE)}: `);
}

// paged adds nodes to parent a page at a time. A page ends at count nodes, or sooner if they have much text.
export function paged(parent, nodes, count, ...beside) {
  const more = el("div.more", button("Show more", addPage), beside);
  let next = nodes.next();
  function addPage() {
    for (let added = 0, size = 0; !next.done && added < count && size < PAGE_SIZE; added++, next = nodes.next()) {
      size += next.value.textContent.length;
      more.before(next.value);
    }
    if (next.done) more.remove();
  }
  parent.append(more);
  addPage();
  return parent;
}

function save(text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  el("a", { href, download: "result.txt" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// With diffs, the text under a key "diff" is coloured as one.
export function valueView(value, { diffs = false, pageLines = PAGE_LINES } = {}) {
  function* nodes() {
    for (const { depth, label, kind, text } of linesOf(value, 0, diffs)) {
      const line = el(`div.line.${kind}`, label && el("span.label", label), text);
      line.style.marginLeft = `${depth * 2}ch`;
      yield line;
    }
  }
  return paged(el("div.value"), nodes(), pageLines, typeof value === "string" && button("Save all of it", () => save(value)));
}
