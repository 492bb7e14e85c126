// Numbers, times and names as people read them.

import { el } from "./dom.js";

const numbers = new Intl.NumberFormat("en");

export const number = (count) => numbers.format(count);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);

// natural puts web2 before web10.
export const natural = new Intl.Collator("en", { numeric: true }).compare;

// moment shows a time in the browser's zone. It is not "5 s ago", which a wrong clock here would falsify.
export function moment(stamp) {
  const time = new Date(stamp);
  const local = new Date(time - time.getTimezoneOffset() * 60_000).toISOString();
  return el("time", { datetime: stamp, title: stamp }, `${local.slice(0, 10)} ${local.slice(11, 19)}`);
}
