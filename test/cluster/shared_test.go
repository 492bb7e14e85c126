//go:build cluster

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

func jobsAreShared(t *testing.T, url string) {
	p := startPair(t, url)
	var listeners []*rig.Command
	for _, master := range p.Masters {
		events := master.BeginCtl("events", "--out=jsonl")
		rig.Until(t, "ctl listens for events", func() bool { return strings.Contains(events.Stderr(), "Listening") })
		listeners = append(listeners, events)
	}
	p.enrol()
	for _, master := range p.Masters {
		ping(t, master, "a1", "b1")
	}
	rig.Until(t, "a has the grains of b1", func() bool { return p.a.Ctl("-G", "id:b1", "test.ping").Status == 0 })

	held := newGate(t)
	jid := p.a.Async("*", "cmd.run", held.command())
	var terminals []*rig.Command
	for _, master := range p.Masters {
		terminal := master.BeginCtl("job", "wait", "--follow", jid)
		awaitOutput(t, terminal, "a1: begun\n")
		awaitOutput(t, terminal, "b1: begun\n")
		terminals = append(terminals, terminal)
	}
	held.open()
	for _, terminal := range terminals {
		equal(t, "lines of output", strings.Count(expect(t, terminal.Wait(), 0).Stdout, "\n"), 4)
	}
	equal(t, "the list of jobs", p.b.MustCtl("job", "list", "--out=json"), p.a.MustCtl("job", "list", "--out=json"))
	for _, events := range listeners {
		for _, tag := range []string{"job/" + jid + "/new", "job/" + jid + "/ret/a1", "job/" + jid + "/ret/b1", "minion/a1/start", "minion/b1/start"} {
			awaitOutput(t, events, `"salt/`+tag+`"`)
			count := 0
			for line := range strings.Lines(events.Stdout()) {
				if strings.HasSuffix(line, "\n") && rig.Decode[struct{ Tag string }](t, line).Tag == "salt/"+tag {
					count++
				}
			}
			equal(t, "events with "+tag, count, 1)
		}
	}

	endless := newGate(t)
	jid = p.a.Async("*", "cmd.run", endless.command())
	endless.awaitRuns(2)
	p.b.MustCtl("job", "cancel", jid)
	p.a.AwaitState(jid, "a1", jobs.Cancelled)
	p.a.AwaitState(jid, "b1", jobs.Cancelled)

	dir, content := t.TempDir(), strings.Repeat("\x00\xffbrine", 500_000)
	rig.WriteFile(t, filepath.Join(dir, "sent"), content)
	p.a.MustCtl("cp", "b1", filepath.Join(dir, "sent"), filepath.Join(dir, "received"))
	p.b.MustCtl("cp", "--from", "a1", filepath.Join(dir, "received"), filepath.Join(dir, "fetched"))
	fetched, err := os.ReadFile(filepath.Join(dir, "fetched", "a1", "received"))
	equal(t, fmt.Sprintf("the file came back whole (%v)", err), string(fetched) == content, true)
}

func accountsAreShared(t *testing.T, url string) {
	p, address := startPair(t, url), fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	p.b.Master.Stop()
	p.b.Master.Configure("api: {listen: '" + address + "', tls: false}")
	p.b.Master.Start()
	p.a.MustCtl("user", "add", "ann", "--role", "viewer", "--no-password")
	token := strings.TrimSpace(p.a.MustCtl("token", "create", "--user", "ann"))
	asAnn := func(args ...string) rig.Result {
		return rig.Run(t, append([]string{"env", "HOME=" + t.TempDir(), "BRINE_MASTER=http://" + address, "BRINE_TOKEN=" + token, p.a.Program("ctl")}, args...)...)
	}
	expect(t, asAnn("job", "list"), 0)
	expect(t, asAnn("key", "rotate"), 77)
	p.a.MustCtl("user", "delete", "ann")
	expect(t, asAnn("job", "list"), 77)
	for _, master := range p.Masters {
		contains(t, master.MustCtl("audit", "--out=json"), "user.add", "token.create", "key.rotate", "refused")
	}
}

func keysAreShared(t *testing.T, url string) {
	p := startPair(t, url)
	web1 := p.b.NewMinion("web1")
	p.a.Enrol(web1)
	ping(t, p.a, "web1")

	clone := p.a.NewMinion("clone", "id: web1", "grains: {which: clone}")
	key, err := os.ReadFile(web1.State("minion.key"))
	equal(t, "the error", err, nil)
	rig.WriteFile(t, clone.State("minion.key"), string(key))
	clone.Start()
	clone.AwaitLog("if this host is a clone")
	for _, master := range p.Masters {
		rig.Until(t, "the conflict is shown", func() bool { return strings.Contains(master.Ctl("status").Stdout, "conflict") })
	}
	equal(t, "the clone answers", strings.Contains(p.a.MustCtl("web1", "grains.get", "which"), "clone"), false)
	clone.Kill()

	p.a.MustCtl("key", "delete", "-y", "web1")
	deleted := time.Now()
	p.b.Master.AwaitLog("minion detached")
	if took := time.Since(deleted); took > time.Second {
		t.Errorf("the other master closed the link after %v", took)
	}

	token := strings.TrimSpace(p.a.MustCtl("key", "token", "--id", "rival?", "--uses", "1"))
	var rivals []*rig.Daemon
	for i := range 4 {
		rivals = append(rivals, p.Masters[i%2].NewMinion(fmt.Sprint("rival", i), "join_token: "+token))
		rivals[i].Start()
	}
	states := map[string]int{}
	for _, rival := range rivals {
		rig.Until(t, rival.Name+" presents its key", func() bool { return p.b.KeyState(rival.Name) != "" })
		states[p.b.KeyState(rival.Name)]++
	}
	equal(t, "the keys", fmt.Sprint(states), "map[accepted:1 pending:3]")
}

func mastersShareOneKeyFile(t *testing.T, url string) {
	cluster, stranger := rig.NewCluster(t, bin, url, 2), rig.New(t, bin)
	p := pair{cluster, cluster.Masters[0], cluster.Masters[1]}
	p.a.Master.Start()
	expect(t, masterCommand(p.b), 1, "copy master_key_file from another")
	stranger.Master.Start()
	stranger.Master.Stop()
	p.b.CopyKeyFrom(stranger)
	expect(t, masterCommand(p.b), 1, "lacks this cluster's key")
	p.b.CopyKeyFrom(p.a)
	p.b.Master.Start()

	a1, b1 := p.enrol()
	current := func(master *rig.Fleet) string {
		return rig.Decode[[]api.MasterKey](t, master.MustCtl("key", "finger", "--of-master", "--out=json"))[0].Finger
	}
	old := current(p.a)
	newest := strings.TrimSpace(expect(t, p.a.Ctl("key", "rotate"), 0, "copy").Stdout)
	equal(t, "the new key is the old one", newest == old, false)
	// Nothing is to happen, through several of the masters' beats.
	time.Sleep(3 * time.Second)
	contains(t, p.b.MustCtl("a1", "key.finger_master"), old)
	expect(t, p.a.Ctl("key", "retire", "-y"), 2)

	p.b.CopyKeyFrom(p.a)
	p.b.Master.Signal(syscall.SIGHUP)
	a1.AwaitLog(newest)
	b1.AwaitLog(newest)
	rig.Until(t, "no minion needs the old key", func() bool { return p.a.Ctl("key", "retire", "-y").Status == 0 })
	p.b.CopyKeyFrom(p.a)
	p.b.Master.Stop()
	p.b.Master.Start()
	equal(t, "the key of b", current(p.b), newest)
	ping(t, p.b, "a1", "b1")
}
