// Who is logged in, and what the roles allow. That only shapes the pages: the master decides.

const TOKEN = "brine.token";

export const session = {
  // identity is the answer to /v1/whoami, and draft is what was last typed on the Run page.
  identity: null,
  draft: null,
  get token() {
    return sessionStorage.getItem(TOKEN);
  },
  set token(token) {
    if (token) sessionStorage.setItem(TOKEN, token);
    else sessionStorage.removeItem(TOKEN);
  },
};

// A set such as [a-c] counts as any character, so it is left to the master.
function fits(glob, name) {
  const pattern = glob.replace(/\[.+?\]|[^\w]/g, (piece) => {
    if (piece === "*") return ".*";
    return piece === "?" || piece.length > 1 ? "." : `\\${piece}`;
  });
  return new RegExp(`^${pattern}$`).test(name);
}

function allows(globs, name) {
  const takesAway = (glob) => glob.startsWith("!") && !glob.includes("[") && fits(glob.slice(1), name);
  return globs.some((glob) => fits(glob, name)) && !globs.some(takesAway);
}

export const mayRun = (name) => session.identity.run.some((grant) => allows(grant.functions, name));
export const mayRunAnything = () => session.identity.run.length > 0;
export const mayOnKeys = (operation) => session.identity.keys.includes(operation);
