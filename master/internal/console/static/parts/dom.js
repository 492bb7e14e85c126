// All text reaches the page through here, as text nodes.

// Controls but tab and line feed, bidi and other format characters, and what else draws as nothing.
const UNSEEN = /((?:[^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]){1,256})/u;

function escapeOf(char) {
  const code = char.codePointAt(0).toString(16);
  return code.length <= 2 ? `\\x${code.padStart(2, "0")}` : `\\u{${code}}`;
}

function append(parent, child) {
  if (Array.isArray(child)) {
    for (const one of child) append(parent, one);
  } else if (child instanceof Node) {
    parent.append(child);
  } else if (child || child === 0) {
    String(child).split(UNSEEN).forEach((piece, at) => {
      if (piece) parent.append(at % 2 ? el("span.escape", Array.from(piece, escapeOf).join("")) : piece);
    });
  }
}

// el("a.one.two", {href, onclick}, ...children) makes an element. The attributes are optional.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (typeof value === "function") element.addEventListener(name.slice(2), value);
      else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
    }
  }
  append(element, children);
  return element;
}

export function fill(parent, ...children) {
  parent.replaceChildren();
  append(parent, children);
}

// keyed returns a function that makes parent's children those for some items. One whose key is
// unchanged stays as it is, so that a refresh disturbs neither focus nor selection.
export function keyed(parent, keyOf, build) {
  let known = new Map();
  return (items) => {
    const focused = parent.contains(document.activeElement) && document.activeElement;
    const wanted = new Map(items.map((item) => {
      const key = keyOf(item);
      return [key, known.get(key) ?? build(item)];
    }));
    for (const [key, node] of known) if (!wanted.has(key)) node.remove();
    let place = parent.firstChild;
    for (const node of wanted.values()) {
      if (node === place) place = place.nextSibling;
      else parent.insertBefore(node, place);
    }
    known = wanted;
    if (focused && focused !== document.activeElement) {
      const successor = focused.isConnected ? focused : [...parent.querySelectorAll("a")].find((link) => link.href === focused.href);
      successor?.focus({ preventScroll: true });
    }
    return [...wanted.values()];
  };
}

export const address = (page, parameters) => `#/${page}?${new URLSearchParams(parameters)}`;
export const minionLink = (id) => el("a.id", { href: address("minion", { id }) }, id);
export const button = (label, onclick, style = "") => el(`button${style}`, { type: "button", onclick }, label);
export const input = (attributes) => el("input", { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
export const field = (label, control, hint) => el("label.field", el("span", label), control, hint && el("small", hint));
export const empty = (...text) => el("p.empty", text);
export const facts = (pairs) => el("dl.facts", pairs.filter(Boolean).map(([name, fact]) => el("div", el("dt", name), el("dd", fact))));

export function form(onSubmit, ...children) {
  return el("form", { onsubmit: (event) => (event.preventDefault(), onSubmit()) }, children);
}

export function heading(title, ...beside) {
  const h1 = el("h1", title);
  document.title = `${h1.textContent} · Brine`;
  return el("div.heading", h1, beside);
}

// errorBox shows an error in the master's words, with its spacing, so that a caret points right.
export function errorBox() {
  const node = el("pre.error", { role: "alert", hidden: true });
  function report(error) {
    if (error?.name === "AbortError") return;
    node.hidden = !error;
    fill(node, error?.message);
  }
  return [node, report];
}

// confirmed asks before something that cannot be taken back. The focus starts on the way out.
export function confirmed(title, body, action, style = ".primary") {
  const dialog = el("dialog", { "aria-label": title }, el("h2", title), body,
    el("div.actions", el("button", { type: "button", autofocus: true, onclick: () => dialog.close() }, "Go back"),
      button(action, () => dialog.close("yes"), style)));
  document.body.append(dialog);
  dialog.showModal();
  const leave = () => dialog.close();
  addEventListener("hashchange", leave);
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    removeEventListener("hashchange", leave);
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}
