//go:build unix

package guard

import (
	"net"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"brine/internal/uplink/mastertest"
	"brine/jobs"
	"brine/proto"
	"brine/test/rig"
)

func TestJobDeliveredTwiceRunsOnceAlsoAcrossARestart(t *testing.T) {
	t.Parallel()
	master, fleet := mastertest.Start(t, time.Hour), rig.New(t, bin)
	_, port, _ := net.SplitHostPort(master.Address)
	minion, runs := fleet.NewMinion("web1", "master_port: "+port), filepath.Join(fleet.Dir, "runs")
	minion.Env = []string{"RUNS=" + runs}

	var last jobs.ID
	newJob := func(command string) *proto.Job {
		last = jobs.NextID(last, time.Now())
		return &proto.Job{
			Key: jobs.Key{ID: last}, Call: jobs.Call{Function: "cmd.run", Words: []string{command}},
			SentAt: master.Now(), StartBy: master.Now() + int64(time.Hour),
		}
	}
	var link mastertest.Link
	deliver := func(all ...*proto.Job) {
		for _, job := range all {
			link.Publish(proto.Encode(job))
		}
	}
	// One result is never acknowledged, so that the minion goes on holding it.
	acknowledged, held := newJob(`echo acknowledged >>"$RUNS"`), newJob(`echo held >>"$RUNS"`)
	awaitResults := func(of ...*proto.Job) {
		t.Helper()
		for len(of) > 0 {
			request := mastertest.Next(t, master.Requests)
			report, isResult := request.Message.(*proto.Report)
			if isResult && !report.Repeated {
				if report.Result.State != jobs.Succeeded {
					t.Fatalf("%s ended as %s: %q", report.Job, report.Result.State, report.Result.Return)
				}
				of = slices.DeleteFunc(of, func(job *proto.Job) bool { return job.Key == report.Job })
			}
			if !isResult || report.Job != held.Key {
				request.Reply(proto.Encode(&proto.Ack{}))
			}
		}
	}
	deliverAgain := func(when string) {
		t.Helper()
		// A second run would have begun before this one, and takes less time.
		marker := newJob("sleep 0.3")
		deliver(acknowledged, held, marker)
		awaitResults(marker)
		if got := slices.Sorted(slices.Values(rig.Lines(runs))); !slices.Equal(got, []string{"acknowledged", "held"}) {
			t.Fatalf("%s, the runs are %q", when, got)
		}
	}

	minion.Start()
	link = mastertest.Next(t, master.Links)
	deliver(acknowledged, acknowledged, held, held)
	awaitResults(acknowledged, held)
	deliverAgain("on the same link")

	link.Close(nil)
	link = mastertest.Next(t, master.Links)
	deliverAgain("on a new link")

	for _, stop := range []func(){minion.Kill, func() { minion.Stop() }} {
		stop()
		minion.Start()
		link = mastertest.Next(t, master.Links)
		if !slices.ContainsFunc(link.Hello.Held, func(job proto.Held) bool { return job.Job == held.Key }) {
			t.Errorf("the new process holds %+v", link.Hello.Held)
		}
		deliverAgain("after a restart")
	}
}
