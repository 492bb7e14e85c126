// Arguments, as a POSIX shell splits them. Nothing is expanded.

export function splitWords(line) {
  const piece = /(\s+|\\\n)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\|&;<>]+)/sy;
  const words = [];
  for (let at = 0, inWord = false; at < line.length; at = piece.lastIndex) {
    const found = piece.exec(line);
    if (!found) throw new Error(`The arguments cannot be split at column ${at + 1}: ${fault(line[at])}.`);
    const [, space, single, double, escaped, plain] = found;
    if (space) {
      inWord &&= space === "\\\n";
      continue;
    }
    if (!inWord) words.push("");
    inWord = true;
    words[words.length - 1] += single ?? double?.replace(/\\([$`"\\])/g, "$1") ?? escaped ?? plain;
  }
  return words;
}

function fault(char) {
  if (char === "\\") return "nothing follows the backslash";
  if (char === "'" || char === '"') return `the ${char} is not closed`;
  return `a shell would not pass on a bare ${char}, so put the whole command in quotes`;
}

function quoted(word) {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  return word.includes("'") ? `"${word.replace(/[$`"\\]/g, "\\$&")}"` : `'${word}'`;
}

export const joinWords = (words) => words.map(quoted).join(" ");
