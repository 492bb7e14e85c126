// Minions' values: null, booleans, text, Numeral, Uint8Array, arrays and Map.
// JSON.parse would round large integers and reorder keys, and so show what a minion did not say.

export class Numeral {
  constructor(text) {
    this.text = text;
  }
  toString() {
    return this.text;
  }
}

// parseJSON takes text that is known to be valid.
export function parseJSON(text) {
  const word = /[^\s,\]}]+/y;
  let at = 0;
  function next() {
    while (at < text.length && " \n\r\t,:".includes(text[at])) at++;
    return text[at];
  }
  function quoted() {
    const start = at;
    for (let slashes = 1; slashes % 2; ) {
      at = text.indexOf('"', at + 1);
      if (at < 0) throw new SyntaxError("The master's answer is cut short.");
      for (slashes = 0; text[at - slashes - 1] === "\\"; ) slashes++;
    }
    return JSON.parse(text.slice(start, ++at));
  }
  function item() {
    const first = next();
    if (first === '"') return quoted();
    if (first === "[") {
      const list = [];
      for (at++; next() !== "]"; ) list.push(item());
      at++;
      return list;
    }
    if (first === "{") {
      const map = new Map();
      for (at++; next() !== "}"; ) map.set(item(), item());
      at++;
      return map;
    }
    word.lastIndex = at;
    const [found] = word.exec(text);
    at += found.length;
    return "tfn".includes(first) ? JSON.parse(found) : new Numeral(found);
  }
  return item();
}

// unpack reads the MessagePack that the master has checked.
export function unpack(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let at = 0;
  const skip = (size) => (at += size) - size;
  const whole = (sign, size) => view[`get${size === 8 ? "Big" : ""}${sign}${size * 8}`](skip(size));
  const length = (size) => whole("Uint", size);
  const raw = (size) => bytes.subarray(skip(size), at);
  const list = (size) => Array.from({ length: size }, item);
  const map = (size) => new Map(Array.from({ length: size }, () => [item(), item()]));
  const float = (number) => new Numeral(String(number).replace(/^-?\d+$/, "$&.0"));
  function item() {
    const code = length(1);
    if (code < 0x80 || code >= 0xe0) return new Numeral(String(code < 0x80 ? code : code - 0x100));
    if (code < 0x90) return map(code - 0x80);
    if (code < 0xa0) return list(code - 0x90);
    if (code < 0xc0) return decoder.decode(raw(code - 0xa0));
    if (code === 0xc0) return null;
    if (code === 0xc2 || code === 0xc3) return code === 0xc3;
    if (code >= 0xc4 && code <= 0xc6) return raw(length(1 << (code - 0xc4)));
    if (code === 0xca) return float(view.getFloat32(skip(4)));
    if (code === 0xcb) return float(view.getFloat64(skip(8)));
    if (code >= 0xcc && code <= 0xd3) return new Numeral(String(whole(code < 0xd0 ? "Uint" : "Int", 1 << (code & 3))));
    if (code >= 0xd9 && code <= 0xdb) return decoder.decode(raw(length(1 << (code - 0xd9))));
    if (code === 0xdc || code === 0xdd) return list(length(code === 0xdc ? 2 : 4));
    if (code === 0xde || code === 0xdf) return map(length(code === 0xde ? 2 : 4));
    throw new TypeError(`A result has the unknown MessagePack type ${code}.`);
  }
  return item();
}

export function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

export function joinBytes(pieces) {
  const joined = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  pieces.reduce((at, piece) => (joined.set(piece, at), at + piece.length), 0);
  return joined;
}

// canonical returns the same text for equal values, and for no others.
export function canonical(value) {
  if (typeof value === "string") return `${value.length}"${value}`;
  if (value instanceof Uint8Array) return `b${canonical(new TextDecoder("latin1").decode(value))}`;
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (value instanceof Map) return `{${Array.from(value, ([key, item]) => `${canonical(key)}:${canonical(item)}`)}}`;
  return String(value);
}
