//go:build upgrade

package upgrade

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

func TestMasterOpensTheOldStoreAndItsBackup(t *testing.T) {
	t.Parallel()
	t.Run("bbolt", func(t *testing.T) {
		t.Parallel()
		upgradeAndRestore(t, nil)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		upgradeAndRestore(t, rig.NewPostgres(t))
	})
}

// oldSite is a master of the last release with something of every kind in its store.
type oldSite struct {
	site
	web1, web2, away                *rig.Daemon
	joinToken                       string
	apiToken, revokedToken, session string
	failedJob, keyedJob             string
	running, rolling, queued        gate
	runningJob, rollout, queuedJob  string
	// settled lists what neither an upgrade nor a restore may change.
	settled []string
}

func upgradeAndRestore(t *testing.T, server *rig.Postgres) {
	tree := newTree(t)
	s := &oldSite{site: newSite(t, last, server, tree)}
	s.Master.Start()
	s.trustCertificate()
	s.fillKeys()
	s.fillAccounts()
	s.fillFinishedJobs()
	s.fillOpenJobs()
	settled := list(s.Fleet, s.settled...)
	passing := list(s.Fleet, "key token list", "key finger --of-master", "token list",
		"job list -n 1000", "job show "+s.rollout)
	audit := s.audit()
	backup := filepath.Join(t.TempDir(), "backup.tar")
	s.MustCtl("backup", backup)

	upgradeMaster(t, s.Fleet)
	settled.expectAt(t, s.Fleet)
	s.AwaitState(s.runningJob, "web1", jobs.Running)
	s.AwaitState(s.rollout, "web2", jobs.Running)
	passing.expectAt(t, s.Fleet)
	s.expectAuditBeginsWith(audit)
	s.checkAccounts()
	s.checkJobs()
	s.checkGrains()
	s.checkKeys()
	s.Master.Stop()

	restored := newSite(t, today, server, tree)
	expect(t, command(t, restored.Master, "restore", backup), 0)
	if server != nil {
		expect(t, command(t, restored.Master, "migrate"), 0)
	}
	restored.Master.Start()
	restored.trustCertificate()
	settled.expectAt(t, restored.Fleet)
	restored.expectAuditBeginsWith(audit)
	restored.login()
	keys := hashOf(t, s.Master.State("master.key"))
	equal(t, "the hash of the master's keys", hashOf(t, restored.Master.State("master.key")), keys)
	s.checkThatOpenJobsAreGivenUp(restored)
}

func (s *oldSite) fillKeys() {
	s.joinToken = strings.TrimSpace(s.MustCtl("key", "token", "--id", "web*", "--uses", "2"))
	s.web1 = newMinion(s.Fleet, last, "web1")
	s.web2 = newMinion(s.Fleet, last, "web2", "join_token: "+s.joinToken)
	s.away = newMinion(s.Fleet, last, "zulu", "grains: {role: web}")
	s.Enrol(s.web1, s.web2, s.away)
	answer(s.Fleet, "zulu", "mine.send", "word", "mine_function=test.echo", "from-zulu")
	s.away.Stop()
	s.AwaitConnected("zulu", false)

	for name, id := range map[string]string{"pending1": "pending1", "rejected1": "rejected1", "denied1": "web1"} {
		before := s.MustCtl("key", "list")
		stranger := s.NewMinion(name, "id: "+id)
		stranger.Start()
		rig.Until(s.t, name+" presents its key", func() bool { return s.MustCtl("key", "list") != before })
		stranger.Kill()
	}
	s.MustCtl("key", "reject", "-y", "rejected1")
	// The minion that is away knows only the key from before.
	s.MustCtl("key", "rotate")
	s.settled = append(s.settled, "key list", "key finger *", "run cache.grains", "run cache.mine")
}

func (s *oldSite) checkKeys() {
	// The join token had one use left.
	for _, next := range [][2]string{{"web3", api.KeyAccepted}, {"web4", api.KeyPending}} {
		id, state := next[0], next[1]
		s.NewMinion(id, "join_token: "+s.joinToken).Start()
		rig.Until(s.t, id+" is "+state, func() bool { return s.KeyState(id) == state })
	}
	s.MustCtl("key", "accept", "-y", "pending1")
	s.NewMinion("pending1").Start()
	equal(s.t, "the ping of the key that was pending", answer(s.Fleet, "pending1", "test.ping"), "true")
}

func (s *oldSite) fillAccounts() {
	add := rig.Begin(s.t, password, s.Program("ctl"), "-c", s.Master.Dir,
		"user", "add", "ann", "--role", "deploy", "--password-stdin")
	expect(s.t, add.Wait(), 0)
	s.MustCtl("user", "add", "ci", "--role", "admin", "--no-password")
	create := func(user string) api.AccessToken {
		return rig.Decode[api.AccessToken](s.t, s.MustCtl("token", "create", "--user", user, "--out=json"))
	}
	revoked := create("ci")
	s.MustCtl("token", "revoke", revoked.Name)
	s.apiToken, s.revokedToken, s.session = create("ci").Secret, revoked.Secret, s.login()
	s.settled = append(s.settled, "user list")
}

func (s *oldSite) checkAccounts() {
	contains(s.t, s.call(http.StatusOK, s.apiToken, "/v1/whoami", ""), `"ci"`)
	contains(s.t, s.call(http.StatusOK, s.session, "/v1/whoami", ""), `"ann"`, `"deploy"`)
	s.call(http.StatusUnauthorized, s.revokedToken, "/v1/whoami", "")
	s.call(http.StatusForbidden, s.login(), "/v1/users", "")
}

// submitKeyed submits the same job each time, under one idempotency key.
func (s *oldSite) submitKeyed() string {
	const body = `{"tgt": "web1", "fun": "test.echo", "arg": ["once"], "idempotency_key": "deploy-7"}`
	return string(rig.Decode[api.Receipt](s.t, s.call(http.StatusOK, s.session, "/v1/jobs", body)).JID)
}

func (s *oldSite) fillFinishedJobs() {
	finish := func(state jobs.State, words ...string) string {
		jid := s.Async(append([]string{"web1"}, words...)...)
		s.AwaitState(jid, "web1", state)
		s.settled = append(s.settled, "job show "+jid)
		return jid
	}
	finish(jobs.Succeeded, "cmd.run", largeCommand)
	finish(jobs.Succeeded, "cmd.run", `printf '\377\376'`)
	finish(jobs.Succeeded, "grains.setval", "role", "db")
	finish(jobs.Succeeded, "pillar.items")
	finish(jobs.Succeeded, "state.apply", "motd", "pillar={path: "+s.Dir+"/motd}")
	s.failedJob = finish(jobs.Failed, "cmd.run", "cat "+s.Dir+"/$NAME", "env={NAME: later}")
	s.keyedJob = s.submitKeyed()
	s.AwaitState(s.keyedJob, "web1", jobs.Succeeded)

	reply := s.call(http.StatusOK, s.apiToken, "/", `{"client": "runner_async", "fun": "cache.mine"}`)
	runner := rig.Decode[struct{ Return []struct{ JID string } }](s.t, reply).Return[0].JID
	s.MustCtl("job", "wait", runner)
	contains(s.t, s.MustCtl("run", "jobs.lookup_jid", runner), "from-zulu")
	s.settled = append(s.settled, "run jobs.lookup_jid "+runner)
}

func (s *oldSite) fillOpenJobs() {
	s.running, s.rolling, s.queued = newGate(s.t), newGate(s.t), newGate(s.t)
	s.runningJob = s.Async("web1", "cmd.run", s.running.command())
	s.queuedJob = s.Async("zulu", "cmd.run", s.queued.command(), "--deliver-within", "1h")
	s.rollout = s.Async("-L", "web1,web2,zulu", "cmd.run", s.rolling.command(), "-b", "1", "--deliver-within", "1h")
	s.rolling.openFor("web1")
	s.AwaitState(s.runningJob, "web1", jobs.Running)
	s.AwaitState(s.rollout, "web2", jobs.Running)
}

func (s *oldSite) checkJobs() {
	equal(s.t, "the job of the old idempotency key", s.submitKeyed(), s.keyedJob)
	rig.WriteFile(s.t, s.Dir+"/later", "it is there now")
	contains(s.t, s.MustCtl("job", "retry", s.failedJob), "it is there now")
	equal(s.t, "the mine", answer(s.Fleet, "web1", "mine.get", "zulu", "word"), `{"zulu":"from-zulu"}`)

	// It returns upgraded, and claims another role: see checkGrains.
	use(today, s.away)
	s.away.Configure("grains: {role: db}")
	s.away.Start()
	s.running.finish(s.Fleet, s.runningJob, "web1")
	s.queued.finish(s.Fleet, s.queuedJob, "zulu")
	s.rolling.finish(s.Fleet, s.rollout, "web1", "web2", "zulu")
}

// checkGrains shows that the stored grains are the approved ones, and not those of the next greeting.
func (s *oldSite) checkGrains() {
	contains(s.t, answer(s.Fleet, "web1", "pillar.items"), `"tier":"db-tier"`)
	contains(s.t, expect(s.t, s.Ctl("zulu", "pillar.items"), 1), "role")
	s.MustCtl("grains", "approve", "-y", "zulu")
	contains(s.t, answer(s.Fleet, "zulu", "pillar.items"), `"tier":"db-tier"`)
}

// checkThatOpenJobsAreGivenUp moves the minions to a master whose backup has jobs open that they have since run.
func (s *oldSite) checkThatOpenJobsAreGivenUp(restored site) {
	equal(s.t, "the queued job", restored.Job(s.queuedJob).Targets["zulu"].State, jobs.Lost)
	for _, minion := range []*rig.Daemon{s.web1, s.away} {
		minion.Stop()
		minion.Configure(fmt.Sprint("master_port: ", restored.RetPort))
		minion.Start()
		equal(s.t, "the output", answer(restored.Fleet, minion.Name, "cmd.run", "echo back"), "back")
	}
	contains(s.t, answer(restored.Fleet, "web1", "pillar.items"), `"tier":"db-tier"`)
	s.running.expectRuns("web1")
	s.queued.expectRuns("zulu")
	s.rolling.expectRuns("web1", "web2", "zulu")
}
