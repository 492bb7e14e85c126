// The result of state.apply and its like.

const SEPARATOR = "_|-";
const INCIDENTAL = ["start_time", "duration", "pid"];

function isState([key, fields]) {
  return typeof key === "string" && key.split(SEPARATOR).length >= 4 &&
    fields instanceof Map && [true, false, null].includes(fields.get("result"));
}

export const isStateRun = (value) => value instanceof Map && value.size > 0 && [...value].every(isState);

// dropIncidentals removes what differs between two runs that did the same.
export function dropIncidentals(run) {
  for (const fields of run.values()) {
    for (const name of INCIDENTAL) fields.delete(name);
    // Only a command's pid is one by chance. Another state's changes may be about a key of that name.
    const changes = fields.get("changes");
    if (changes instanceof Map && changes.has("retcode")) changes.delete("pid");
  }
}

function outcomeOf(result, changed) {
  if (result === false) return "failed";
  if (result === null) return "would change";
  return changed ? "changed" : "unchanged";
}

// statesOf returns the states in the order in which they ran.
export function statesOf(run) {
  return Array.from(run, ([key, fields]) => {
    const parts = key.split(SEPARATOR);
    const changes = fields.get("changes");
    const changed = changes instanceof Map ? changes.size > 0 : Boolean(changes);
    return {
      id: parts[1], name: parts.slice(2, -1).join(SEPARATOR), function: `${parts[0]}.${parts.at(-1)}`,
      outcome: outcomeOf(fields.get("result"), changed), changes: changed ? changes : null,
      comment: fields.get("comment"), warnings: fields.get("warnings"), order: Number(fields.get("__run_num__")) || 0,
    };
  }).sort((a, b) => a.order - b.order);
}
