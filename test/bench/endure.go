//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/api"
	"brine/jobs"
)

// runMany runs jobs through the API, a few at a time, and waits for each.
func (s *brineSystem) runMany(count int, submission api.Submission) {
	var started atomic.Int64
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			client := s.fleet.Client()
			defer client.Close()
			for started.Add(1) <= int64(count) {
				receipt, err := api.Post[api.Receipt](context.Background(), client, "/v1/jobs", submission)
				if err == nil {
					err = api.Stream(context.Background(), client, "/v1/jobs/"+string(receipt.JID)+"/targets?wait=true", untilEnd)
				}
				if err != nil {
					s.Fatalf("%v", err)
				}
			}
		})
	}
	workers.Wait()
}

func untilEnd(update *api.Update, _ bool) (more bool, err error) {
	if answer := update.Target; answer != nil && !answer.State.Open() && answer.State != jobs.Succeeded {
		return false, fmt.Errorf("a job ended as %s: %s", answer.State, answer.Return)
	}
	return !update.End, nil
}

func (b *bench) memoryAfterJobs() {
	s := b.newBrine()
	s.grow(10)
	for done := 10_000; done <= 40_000; done += 10_000 {
		s.runMany(10_000, api.Submission{Selection: api.Selection{Target: "m1"}, Function: "cmd.run", Words: []string{"true"}})
		time.Sleep(settle)
		row(fmt.Sprintf("Idle minion after %d `cmd.run`", done), b.memoryOf(s.minionPID()).String(), "", "", "flat")
	}
}

func (b *bench) latencies() {
	s := b.newBrine()
	s.grow(1)
	stamp := func(text string) time.Time {
		var nanoseconds int64
		if _, err := fmt.Sscanf(text[max(strings.Index(text, "at="), 0):], "at=%d", &nanoseconds); err != nil {
			b.Fatalf("no time in %q", text)
		}
		return time.Unix(0, nanoseconds)
	}
	row("From a line being written until `--follow` shows it", show(median(11, func() time.Duration {
		ctl := s.fleet.BeginCtl("m1", "cmd.run", "sleep 0.1; date +at=%s%N; sleep 0.5", "--follow")
		defer ctl.Wait()
		b.await("the line shows", time.Millisecond, func() bool { return strings.HasSuffix(ctl.Stdout(), "\n") })
		return time.Since(stamp(ctl.Stdout()))
	})), "", "", "200 ms")
	row("From the exit of a command whose daemon keeps its output until `ctl` ends", show(median(11, func() time.Duration {
		return time.Since(stamp(s.run("m1", "cmd.run", "sleep 2 & date +at=%s%N")))
	})), "", "", "250 ms")
}

func (b *bench) million() {
	const minions, results = 1000, 1_000_000
	// The limit holds a million and little more.
	s := b.newBrine("max_job_store_size: 100MiB")
	s.addSwarm("s", minions, minions, s.fleet.Address())
	oldest := s.fleet.Async("*", "test.ping")
	ping := api.Submission{Selection: api.Selection{Target: "*"}, Function: "test.ping", Timeout: new(api.Seconds(60))}
	s.runMany(results/minions, ping)
	for _, args := range [][]string{{"job", "list"}, {"job", "show", oldest}, {"run", "jobs.list_jobs"}} {
		took := median(11, func() time.Duration { return timed(func() { s.run(args...) }) })
		row(fmt.Sprintf("`ctl %s %s` with a million results, of %d minions", args[0], args[1], minions), show(took), "", "", "interactive")
	}

	fileSize := func() float64 {
		info, err := os.Stat(s.fleet.Master.State("store.db"))
		if err != nil {
			b.Fatalf("%v", err)
		}
		return float64(info.Size()) / (1 << 20)
	}
	row("`store.db` after 1 million results, with a limit of 100 MiB", fmt.Sprintf("%.0f MiB", fileSize()), "", "", "")
	for millions := 2; millions <= 3; millions++ {
		s.runMany(results/minions, ping)
		row(fmt.Sprintf("`store.db` after %d million", millions), fmt.Sprintf("%.0f MiB", fileSize()), "", "", "holds")
	}
}
