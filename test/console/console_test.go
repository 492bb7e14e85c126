//go:build console && unix

package console_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"brine/internal/api"
	"brine/test/rig"
)

const markup = `<img src=x onerror=alert(1)><script>alert(2)</script>`

// The parts share a fleet, and each leaves its four minions connected.
func TestConsole(t *testing.T) {
	s := newSite(t)
	web2 := s.NewMinion("web2", "grains: {role: web}")
	s.Enrol(s.NewMinion("web1", "grains: {role: web}"), web2, s.NewMinion("db1", "grains: {role: db}"),
		s.NewMinion("__proto__", `grains: {motto: "`+markup+`", __proto__: {serial: 9007199254740993}, "tu\u202Ern": "a\e[31mb"}`))

	t.Run("login", s.login)
	t.Run("fleet", func(t *testing.T) { s.fleet(t, web2) })
	t.Run("minions' text stays text", s.textStaysText)
	t.Run("the policy is enforced", s.policy)
	t.Run("run", s.run)
	t.Run("states", s.states)
	t.Run("live output and cancel", s.liveOutput)
	t.Run("large results", s.largeResults)
	t.Run("history", s.history)
	t.Run("keys", s.keys)
	t.Run("roles", s.roles)
	t.Run("lost connection", s.lostConnection)
	t.Run("modules", s.modules)
}

func (s *site) login(t *testing.T) {
	p := openTab(t, s.url+"/console#/run")
	p.logIn("ann", "not the password")
	p.reads(".error", "the user name or the password is wrong")
	p.fitsNarrowWindow("login")
	p.logIn("ann", password)
	p.reads("h1", "Run")
	p.do(chromedp.Reload())
	p.enter("tgt", "half typed")

	s.endSessions(t)
	p.sees(".login", "Your session has ended")
	p.count("main", 0)
	p.logIn("ann", password)
	p.reads("h1", "Run")
	if got := evaluate[string](p, `() => document.querySelector("[name=tgt]").value`); got != "half typed" {
		t.Errorf("after a new login the target is %q", got)
	}

	p.click("button", "Log out")
	p.reads("button", "Log in")
	kept := evaluate[int](p, `() => sessionStorage.length + localStorage.length + document.querySelector("main").children.length`)
	if tokens := fetch[[]api.AccessToken](t, s, "/v1/tokens"); kept != 0 || len(tokens) != 0 {
		t.Errorf("after a logout the tab keeps %d things, and the master has %v", kept, tokens)
	}
}

func (s *site) fleet(t *testing.T, web2 *rig.Daemon) {
	p := s.open(t, "ann", "")
	p.reads("tbody a", "__proto__", "db1", "web1", "web2")
	p.click("th button", "Minion")
	p.reads("tbody a", "web2", "web1", "db1", "__proto__")

	web2.Stop()
	p.reads(".legend button", "1 disconnected", "3 connected")
	p.fitsNarrowWindow("fleet")
	p.click(".legend button", "disconnected")
	p.reads("tbody a", "web2")
	p.click(".legend button", "disconnected")
	s.Enrol(web2)

	p.enter("filter", "web* and and db1")
	p.sees(".error", "invalid target at column 10")
	if got := evaluate[string](p, `() => document.querySelector(".error").innerText`); !strings.HasSuffix(got, "\n    web* and and db1\n             ^") {
		t.Errorf("the caret is astray:\n%s", got)
	}
	p.enter("filter", "G@role:web and not web1")
	p.reads("tbody a", "web2")
	p.reads(".error")
	p.do(chromedp.Reload())
	p.reads(".total", "1 of 4 minions")
	p.click("canvas", "")
	p.reads("h1", "web2")

	p.visit("fleet")
	p.count("tbody a", 4)
	p.do(chromedp.Focus(chromedp.CSS("canvas")))
	p.press(kb.ArrowRight + kb.ArrowRight)
	p.reads(".caption", "db1 connected")
	p.press(kb.Enter)
	p.sees(".grains", "role: db")
}

func (s *site) textStaysText(t *testing.T) {
	jid := s.Async("__proto__", "cmd.run", `printf '`+markup+`\033[2J\342\200\256'`)
	p := s.open(t, "ann", "minion?id=__proto__")
	p.sees(".grains", "motto: "+markup, "__proto__: serial: 9007199254740993", `tu\u{202e}rn: a\x1b[31mb`)
	p.sees(".jobs", markup)
	p.count("main img, main script", 0)
	p.fitsNarrowWindow("minion")
	p.enter("grain", "MOTT")
	p.reads(".grains", "motto: "+markup)
	p.click(".jobs a", "cmd.run")
	p.sees(".facts", jid)
	p.reads(".value", markup+`\x1b[2J\u{202e}`)
	p.reads(".names", "__proto__")
	p.count("main img, main script", 0)

	p.visit("minion?id=nobody")
	p.reads(".error", `there is no accepted key for "nobody"`)
}

// policy also shows that the other tests would hear of a violation.
func (s *site) policy(t *testing.T) {
	var complaints sync.Map
	p := openTabWith(t, s.url+"/console/", func(complaint string) {
		for _, word := range []string{"TrustedHTML", "style-src"} {
			if strings.Contains(complaint, word) {
				complaints.Store(word, true)
			}
		}
	})
	got := evaluate[string](p, `() => {
		document.body.setAttribute("style", "display: none");
		try { document.body.innerHTML = "<b>markup</b>" } catch (error) { return error.name + " " + getComputedStyle(document.body).display }
		return "parsed";
	}`)
	if got != "TypeError block" {
		t.Errorf("markup and an inline style gave %q", got)
	}
	p.until("the browser has logged both", func() bool {
		_, script := complaints.Load("TrustedHTML")
		_, style := complaints.Load("style-src")
		return script && style
	})
}

func (s *site) history(t *testing.T) {
	oldest := s.Async("web1", "test.echo", "the oldest")
	for i := range 50 {
		request := api.Submission{Selection: api.Selection{Target: "*"}, Function: "test.echo", Words: []string{fmt.Sprint(i)}}
		if _, err := api.Post[api.Receipt](t.Context(), s.Client(), "/v1/jobs", request); err != nil {
			t.Fatal(err)
		}
	}
	p := s.open(t, "ann", "jobs")
	p.count("tbody tr", 50)
	p.sees("tbody tr:first-child", "test.echo 49", "4 succeeded")
	p.click("a", "Older")
	p.sees("tbody tr:first-child", "test.echo 'the oldest'")
	p.reads(".actions a", "Newest")
	p.fitsNarrowWindow("jobs")
	p.click("tbody a", "")
	p.sees(".facts", oldest)
	p.click("nav a", "Jobs")
	p.click("label", "Only those not done")
	p.reads(".empty", "No jobs.")
}

func (s *site) keys(t *testing.T) {
	for _, id := range []string{"new1", "new2"} {
		minion := s.NewMinion(id)
		minion.Start()
		defer minion.Stop()
	}
	defer s.Ctl("key", "delete", "-y", "new*")
	viewer := s.open(t, "val", "keys")
	viewer.sees("main", "new1", "new2", "Your roles may not accept or reject keys.")
	viewer.count("main button, [type=checkbox]", 0)

	p := s.open(t, "ann", "keys")
	p.click(`[aria-label="Choose new1"]`, "")
	p.fitsNarrowWindow("keys")
	p.click("main button", "Accept")
	for _, key := range fetch[[]api.Key](t, s, "/v1/keys") {
		if key.ID == "new1" {
			p.reads("dialog dl", "new1 "+key.Finger)
		}
	}
	p.shoot("confirm", "light")
	p.press(kb.Enter)
	p.count("dialog", 0)
	if state := s.KeyState("new1"); state != api.KeyPending {
		t.Fatalf("without a confirmation the key is %s", state)
	}
	p.click("main button", "Accept")
	p.click("dialog button", "Accept")
	p.reads(".done", "Accepted 1 key.")
	p.count(`[aria-label="Choose new1"]`, 0)
	p.click("[name=all]", "")
	p.click("main button", "Reject")
	p.click("dialog button", "Reject")
	p.sees(".refused", "rejected new2")
	if first, second := s.KeyState("new1"), s.KeyState("new2"); first != api.KeyAccepted || second != api.KeyRejected {
		t.Errorf("the keys are %s and %s", first, second)
	}

	for _, name := range []string{"first", "second"} {
		minion := s.NewMinion(name, "id: new3")
		minion.Start()
		defer minion.Stop()
		minion.AwaitLog("ctl key accept new3")
	}
	p.sees(".refused", "denied new3")
	p.click(`[aria-label="Choose new3"]`, "")
	p.click("main button", "Accept")
	p.sees("main", "more than one key claims an id", "--finger")
	p.count("dialog", 0)
}

// heldCommand writes a line, and another once it is released.
func heldCommand(t *testing.T) (command string, release func()) {
	flag := filepath.Join(t.TempDir(), "go")
	return "echo begun; until [ -e '" + flag + "' ]; do sleep 0.1; done; echo ended", func() { rig.WriteFile(t, flag, "") }
}

func (s *site) roles(t *testing.T) {
	command, _ := heldCommand(t)
	jid := s.Async("web1", "cmd.run", command)
	defer s.MustCtl("job", "cancel", jid)
	p := s.open(t, "val", "job?jid="+jid)
	p.reads("nav a", "Fleet", "Jobs", "Keys")
	p.reads(".legend button", "1 running")
	p.count("button.danger", 0)
	p.visit("fleet")
	p.count("tbody a", 4)
	p.count("a.button", 0)
	p.visit("run")
	p.reads(".note", "Your roles (viewer) allow no function to be run.")

	p.click("button", "Log out")
	p.logIn("wes", password)
	p.reads("nav a", "Fleet", "Run", "Jobs")
	p.until("only test.* is suggested", func() bool {
		return evaluate[string](p, `() => [...new Set([...document.querySelectorAll("option")].map((one) => one.value.split(".")[0]))].join()`) == "test"
	})
	p.preview("*", "test.ping", "")
	p.reads(".plan .ids .id", "web1", "web2")
	p.count(".plan .note", 0)
	p.visit("job?jid=" + jid)
	p.sees(".error", "read job "+jid)
}

func (s *site) lostConnection(t *testing.T) {
	command, release := heldCommand(t)
	p := s.open(t, "ann", "job?jid="+s.Async("web1", "cmd.run", command))
	p.reads(".legend button", "1 running")
	s.Master.Kill()
	p.sees("#offline", "The master does not answer")
	release()
	s.Master.Start()
	p.reads(".value", "begun ended")
	p.reads("#offline, .error")
}

func TestSyndics(t *testing.T) {
	s := newSite(t, rig.OrderMasters("paris")...)
	paris := s.NewSite("paris", "auto_accept: true")
	s.EnrolSite(paris)
	paris.Enrol(paris.NewMinion("paris-web1"), paris.NewMinion("stray"))
	p := s.open(t, "ann", "fleet")
	p.reads("tbody a", "paris-web1")
	p.sees(".syndics", "paris connected", "stray")
	p.reads("tbody td:nth-child(5)", "paris")
	p.fitsNarrowWindow("syndics")
	p.click("tbody a", "")
	p.sees(".facts", "Syndic paris")
}
