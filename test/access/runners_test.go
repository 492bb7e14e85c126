//go:build unix

package access

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"brine/jobs"
)

const onMaster = string(jobs.MasterID)

// keepFrozenLinks keeps the master from dropping a frozen minion, which would end the runners that wait for it.
const keepFrozenLinks = "heartbeat_interval: 60s"

// slowRunner waits 20 seconds for a minion that is frozen.
const slowRunner = `{"fun": "manage.up", "arg": ["timeout=20"]}`

func TestARunnerIsAJob(t *testing.T) {
	s := newSite(t, "", keepFrozenLinks)
	// This minion has the id under which the master's own jobs are stored.
	minion := s.NewMinion(onMaster)
	s.Enrol(minion)
	s.MustCtl("run", "manage.up")
	if listed := s.MustCtl("job", "list"); strings.Contains(listed, "manage.up") {
		t.Errorf("a read-only call that was waited for left a job:\n%s", listed)
	}
	quick := jidOf(s.MustCtl("run", "--async", "manage.up"))
	s.has(s.MustCtl("job", "wait", quick, "--out=json"), `"`+onMaster+`"`, "[")
	failing := jidOf(s.MustCtl("run", "--async", "jobs.lookup_jid", "20010101000000000000"))
	s.has(s.want(1, "", s.Ctl("job", "wait", failing)).Stdout, "there is no job")
	s.want(64, "timeout must be more than 0", s.Ctl("run", "--async", "manage.up", "timeout=0"))

	minion.Signal(syscall.SIGSTOP)
	defer minion.Signal(syscall.SIGCONT)
	start := func() string { return jidOf(s.MustCtl("run", "--async", "manage.up", "timeout=20")) }
	cancelled := start()
	s.has(s.MustCtl("run", "jobs.active"), cancelled, "runner.manage.up", "running")
	waiting := s.BeginCtl("job", "wait", cancelled)
	s.MustCtl("job", "cancel", cancelled)
	if result := waiting.Wait(); result.Status == 0 {
		t.Errorf("a wait for a cancelled runner succeeded: %s", result.Stdout)
	}
	s.AwaitState(cancelled, onMaster, jobs.Cancelled)
	s.want(64, "cannot be retried", s.Ctl("job", "retry", cancelled))
	s.has(s.MustCtl("events", "--since", "1h", "--match", "salt/run/"+cancelled+"/ret", "--count", "1", "--out=jsonl"),
		"cancelled")

	for _, stop := range []func(){s.Master.Kill, func() { s.Master.Stop() }} {
		open := start()
		stop()
		minion.Signal(syscall.SIGCONT)
		s.Master.Start()
		s.AwaitConnected(onMaster, true)
		s.AwaitState(open, onMaster, jobs.Interrupted)
		minion.Signal(syscall.SIGSTOP)
	}
}

func TestRunningRunnersAreBoundedAndPrivate(t *testing.T) {
	s := newSite(t, "", keepFrozenLinks)
	minion := s.NewMinion("web1")
	s.Enrol(minion)
	ann, eve := s.holder("ann", "web"), s.holder("eve", "web")
	minion.Signal(syscall.SIGSTOP)
	defer minion.Signal(syscall.SIGCONT)
	var eves string
	for range 32 {
		eves = jidOf(s.has(eve("POST /v1/runner-jobs", slowRunner), "200 "))
	}
	s.has(eve("POST /v1/runner-jobs", slowRunner), "429 ", "already have 32")
	anns := jidOf(s.has(ann("POST /", `{"client": "runner_async", "fun": "manage.up", "kwarg": {"timeout": 20}}`), "200 "))
	s.has(ann("GET /v1/jobs/"+anns, ""), `"running":1`)
	s.has(eve("POST /v1/jobs/"+anns+"/cancel", ""), "403 ")
	s.has(eve("POST /v1/jobs/"+eves+"/cancel", ""), "200 ")
	s.AwaitState(eves, onMaster, jobs.Cancelled)
}

func TestWhatIsAuditedGoesByTraits(t *testing.T) {
	s := newSite(t, "web1")
	for _, runner := range []string{"jobs.active", "manage.up", "cache.grains", "mine.status", "pillar.show_top"} {
		s.MustCtl("run", runner)
	}
	boss := s.holder("boss", "admin")
	s.has(boss("POST /", `{"client": "wheel", "fun": "key.list_all"}`), "200 ")
	deleted := jidOf(s.has(boss("POST /", `{"client": "wheel_async", "fun": "key.delete", "match": "web1"}`), "200 "))
	s.AwaitState(deleted, onMaster, jobs.Succeeded)
	var subjects []string
	for _, record := range s.audit("--action", "[rw]*.run") {
		subjects = append(subjects, record.Subject)
	}
	slices.Sort(subjects)
	if got := strings.Join(subjects, " "); got != "key.delete mine.status pillar.show_top" {
		t.Errorf("the audit log has %s", got)
	}
}
