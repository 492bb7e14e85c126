//go:build console && unix

package console_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"brine/internal/api"
	"brine/test/rig"
)

func (s *site) run(t *testing.T) {
	p := s.open(t, "ann", "run")
	p.preview("web*", "cmd.run", "ls | wc")
	p.sees(".error", "column 4", "put the whole command in quotes")
	p.sees(".help", "cmd.run CMD")
	p.click("[name=test]", "")
	p.preview("web*", "cmd.run", "true")
	p.sees(".error", "cmd.run has no test mode")
	p.click("[name=test]", "")
	p.preview("nobody*", "test.ping", "")
	p.sees(".plan", "No minion would get this job.")
	p.count(".plan button", 0)

	p.enter("batch", "many")
	p.preview("web*", "test.ping", "")
	p.click(".plan button", "Run on 2 minions")
	p.sees(".plan .error", `"many" is neither`)
	p.enter("batch", "1")
	p.count(".plan button", 0)

	p.preview("web* or L@gone", "cmd.run", `'echo "a  b"' timeout=9`)
	p.reads(".plan .ids .id", "web1", "web2")
	p.sees(".plan", "no accepted key: gone", "1 at a time")
	p.fitsNarrowWindow("run")
	late := s.NewMinion("web3")
	s.Enrol(late)
	defer s.Ctl("key", "delete", "-y", "web3")
	defer late.Stop()

	// The master's first answer is lost on its way, so the operator presses again.
	before := len(fetch[[]api.Job](t, s, "/v1/jobs"))
	evaluate[bool](p, `() => {
		const real = fetch;
		window.fetch = async (url, options) => {
			const answer = await real(url, options);
			if (url !== "../v1/jobs") return answer;
			window.fetch = real;
			throw new TypeError("lost");
		};
		return true;
	}`)
	p.click(".plan button", "Run on 2 minions")
	p.sees(".plan .error", "it will not run twice")
	p.click(".plan button", "Run on 2 minions")
	p.reads(".ended", "Done on 2 minions")
	p.reads(".names", "web1, web2")
	listed := fetch[[]api.Job](t, s, "/v1/jobs")
	if job := listed[0]; len(listed) != before+1 || job.Target != "web1,web2" || !slices.Equal(job.Words, []string{`echo "a  b"`, "timeout=9"}) {
		t.Errorf("%d jobs were started, the last being %+v", len(listed)-before, job)
	}
}

func (s *site) states(t *testing.T) {
	settings := filepath.Join(t.TempDir(), "app.conf")
	rig.WriteFile(t, settings, "listen = 80\nworkers = 1\n")
	rig.WriteFile(t, filepath.Join(s.Master.Dir, "srv/salt/app.sls"), `
settings:
  file.managed:
    - name: `+settings+`
    - contents: ["listen = 80", "workers = {{ 8 if grains.role == 'web' else 2 }}"]
calm:
  test.succeed_without_changes: []
`)
	rig.WriteFile(t, filepath.Join(s.Master.Dir, "srv/salt/greet.sls"), "echo hello:\n  cmd.run: []\n")
	p := s.open(t, "ann", "run")
	p.click("[name=test]", "")
	p.preview("web* or db1", "state.apply", "app")
	p.reads(".words code", "app", "test=True")
	p.click(".plan button", "Run on 3 minions")
	p.reads(".ended", "Done on 3 minions")
	p.reads(".names", "web1, web2", "db1")
	p.sees(".group summary", "1 would change 1 unchanged")
	p.reads(".line.removed", "-workers = 1", "-workers = 1")
	p.reads(".line.added", "+workers = 8", "+workers = 2")
	p.fitsNarrowWindow("job")
	if got := rig.Lines(settings); got[1] != "workers = 1" {
		t.Errorf("a test run left %q", got)
	}
	p.enter("minion", "db")
	p.reads(".names", "db1")
	p.click(".quiet summary", "1 state with nothing to change")
	p.sees(".quiet", "calm")

	p.visit("job?jid=" + s.Async("*", "state.apply", "greet"))
	p.reads(".ended", "Done on 4 minions")
	p.reads(".count", "4 minions")
	p.sees(".changes", "stdout: hello")
}

func (s *site) liveOutput(t *testing.T) {
	p := s.open(t, "ann", "job?jid="+s.Async("web*", "cmd.run", "while :; do echo '<b>tick</b>'; sleep 0.2; done"))
	p.reads(".tail a", "web1", "web2")
	p.sees(".tail", "<b>tick</b> <b>tick</b>")
	p.reads(".ended", "0 of 2 ended")
	p.fitsNarrowWindow("live")
	p.click("[name=follow]", "")
	p.count(".tail", 0)
	p.click("button", "Cancel job")
	p.press(kb.Tab + kb.Enter)
	p.reads(".legend button", "2 cancelled")
	p.count("button.danger", 0)
}

func (s *site) largeResults(t *testing.T) {
	p := s.open(t, "ann", "job?jid="+s.Async("web*", "cmd.run", "seq 1500000"))
	p.reads(".ended", "Done on 2 minions")
	p.reads(".count", "2 minions")
	p.count(".line", 200)
	p.click("button", "Show more")
	p.reads(".line:nth-child(400)", "400")

	jid := s.Async("web1", "cmd.run_all", "seq 1500000")
	p.visit("job?jid=" + jid)
	p.sees(".note", "more than the console holds", "ctl job show "+jid)

	p.visit("job?jid=" + s.Async("web1", "cmd.run", `printf '\377\376'`))
	p.reads(".value", "2 bytes ff fe")
}
