//go:build unix

package guard

import (
	"strings"
	"testing"

	"brine/jobs"
	"brine/proto"
)

const autoAccept = "auto_accept: true"

func TestMinionNeverReceivesAnothersJob(t *testing.T) {
	fleet := startMaster(t, autoAccept)
	web, db := greet(t, fleet, "web1"), greet(t, fleet, "db1")
	fleet.BeginCtl("--follow", "db1", "test.echo", "secret")
	secret := receive[*proto.Job](db).Key
	receive[*proto.Follow](db)

	// Nor does it help to claim the job, and the journal that it was sent to.
	claimant := attach(t, fleet, "web2")
	claimant.expect(taken, &proto.Hello{Journal: "j", Continues: []jobs.JournalID{"j"}, Held: []proto.Held{{Job: secret, Started: true}}})
	if state := fleet.Job(secret.String()).Targets["db1"].State; state != jobs.Sent {
		t.Errorf("another's claim made the job %s", state)
	}
	fleet.BeginCtl("job", "cancel", secret.String())
	receive[*proto.Cancel](db)

	// Messages keep their order, so anything that leaked would come before this.
	jid := fleet.Async("web*", "test.ping")
	for _, other := range []*scripted{web, claimant} {
		if got := receive[*proto.Job](other); got.Key.String() != jid {
			t.Errorf("%s got %+v", other.Session().Minion, got)
		}
	}
}

func TestMinionCannotSpeakForAnother(t *testing.T) {
	fleet := startMaster(t, autoAccept)
	liar, db := greet(t, fleet, "web1"), greet(t, fleet, "db1")
	watcher := fleet.BeginCtl("--follow", "db1", "test.echo", "x")
	sent := receive[*proto.Job](db).Key
	receive[*proto.Follow](db)
	local, unborn := jobs.Key{ID: "20310405060708123456", Origin: "db1"}, jobs.Key{ID: "20310405060708123457", Origin: "db1"}
	db.expect(taken, result(local, "true"))

	lie := func() {
		t.Helper()
		for _, job := range []jobs.Key{sent, local, unborn, {ID: sent.ID, Origin: "db1"}} {
			before := fleet.Ctl("job", "show", job.String(), "--out=json")
			if exists := job == sent || job == local; exists != strings.Contains(before.Stdout, `"db1"`) {
				t.Fatalf("%s is shown as %+v", job, before)
			}
			liar.expect(proto.CodeForbidden, result(job, "forged"))
			liar.expect(proto.CodeNotFound, &proto.Output{Job: job, Data: []byte("forged\n")})
			liar.ask(&proto.Started{Job: job})
			if after := fleet.Ctl("job", "show", job.String(), "--out=json"); after != before {
				t.Errorf("%s went from %+v to %+v", job, before, after)
			}
		}
	}
	lie()
	db.expect(taken, &proto.Output{Job: sent, Data: []byte("genuine\n")})
	db.expect(taken, result(sent, "true"))
	if got := watcher.Wait(); got.Status != 0 || !strings.Contains(got.Stdout+got.Stderr, "genuine") || strings.Contains(got.Stdout+got.Stderr, "forged") {
		t.Errorf("ctl gave %+v", got)
	}
	lie()
}

func TestResultSentTwiceIsStoredAndAnnouncedOnce(t *testing.T) {
	fleet := startMaster(t, autoAccept)
	web, events := greet(t, fleet, "web1"), fleet.BeginCtl("events", "--out=jsonl")
	awaitOutput(t, events.Stderr, "Listening")
	fleet.Async("web1", "test.echo", "x")
	keys := []jobs.Key{receive[*proto.Job](web).Key, {ID: "20310405060708123456", Origin: "web1"}}
	for _, job := range keys {
		web.expect(taken, result(job, "first"))
		web.expect(taken, result(job, "second"))
	}
	awaitOutput(t, events.Stdout, fleet.Async("web1", "test.ping"))
	if got := strings.Count(events.Stdout(), "/ret/web1"); got != len(keys) {
		t.Errorf("%d results were announced:\n%s", got, events.Stdout())
	}
	for _, job := range keys {
		if got := fleet.Job(job.String()).Targets["web1"].Text(); got != "first" {
			t.Errorf("%s has the result %q", job, got)
		}
	}
}

func TestOnlyAMinionsRequestsAfterOneHelloAreTaken(t *testing.T) {
	fleet := startMaster(t, autoAccept)
	web, job := attach(t, fleet, "web1"), jobs.Key{ID: "20310405060708123456", Origin: "web1"}
	for _, early := range []proto.Message{&proto.Clock{}, &proto.Started{Job: job}, result(job, "early"), &proto.Pinned{}, &proto.Grains{}, &proto.Output{Job: job}} {
		web.expect(proto.CodeForbidden, early)
	}
	if fleet.Status("web1").Connected || fleet.Ctl("job", "show", job.String()).Status == 0 {
		t.Error("a request before the hello had an effect")
	}
	web.expect(taken, &proto.Hello{Journal: "j"})
	for _, wrong := range []proto.Message{
		&proto.Hello{Journal: "k"}, &proto.Job{Key: job, Call: jobs.Call{Function: "test.ping"}},
		&proto.Cancel{Job: job, Function: "test.ping"}, &proto.Follow{Job: job}, &proto.MasterKey{}, &proto.Welcome{},
	} {
		web.expect(proto.CodeForbidden, wrong)
	}
	web.expect(taken, &proto.Clock{})
}
