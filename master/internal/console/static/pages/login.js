import { post } from "../data/api.js";
import { session } from "../data/session.js";
import { el, errorBox, field, fill, form, input } from "../parts/dom.js";

export function loginForm(parent, reason, onLogin) {
  const [problem, report] = errorBox();
  const user = input({ name: "username", autocomplete: "username", required: true, value: session.identity?.user });
  const password = input({ name: "password", type: "password", autocomplete: "current-password", required: true });
  const submit = el("button.primary", "Log in");

  async function logIn() {
    submit.disabled = true;
    try {
      session.token = (await post("login", { username: user.value.trim(), password: password.value })).token;
      await onLogin();
    } catch (error) {
      report(error);
      password.value = "";
      password.focus();
    }
    submit.disabled = false;
  }

  fill(parent, el("div.panel.login",
    el("h1.brand", el("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), "Brine"),
    reason && el("p.note", { role: "status" }, reason),
    isSecureContext
      ? form(logIn, field("User", user), field("Password", password), problem, submit)
      : el("p.note", "This address would send your password in the clear. Open the console over HTTPS, or on a loopback address.")));
  (user.value ? password : user).focus();
}
