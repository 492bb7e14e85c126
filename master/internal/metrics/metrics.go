// Package metrics reports what a master does, for Prometheus. Parts add to the Counters as things happen, and Handler
// reads the current values from its Sources at each scrape.
package metrics

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"brine/jobs"
	"brine/proto"
)

// Counters are what is counted as it happens. They are safe for any number of goroutines.
type Counters struct {
	signIns, minionRefusals, ended *prometheus.CounterVec
	failedCommits                  prometheus.Counter
	latency, commits               prometheus.Histogram
}

// NewCounters returns counters at zero.
func NewCounters() *Counters {
	counter := func(name, help, label string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	c := &Counters{
		signIns: counter("brine_sign_ins_total", "Minions' sign-ins, by their result.", "result"),
		minionRefusals: counter("brine_minion_refusals_total",
			"Connections and requests refused on the minions' ports.", "reason"),
		ended: counter("brine_job_results_total", "Targets of jobs that have ended, by state.", "state"),
		failedCommits: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "brine_store_commit_failures_total", Help: "Commits of jobs that failed.",
		}),
		latency: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "brine_job_latency_seconds", Help: "From a job's submission to each minion's result.",
			Buckets: prometheus.ExponentialBuckets(0.002, 3, 14),
		}),
		commits: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "brine_store_commit_seconds", Help: "The time that a commit of jobs takes.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 3, 10),
		}),
	}
	// A series that appears only with its first event hides that event from rate().
	c.signIns.WithLabelValues(accepted)
	for _, state := range []jobs.State{
		jobs.Succeeded, jobs.Failed, jobs.TimedOut, jobs.Cancelled, jobs.Interrupted,
		jobs.Lost, jobs.Expired, jobs.Skipped,
	} {
		c.ended.WithLabelValues(string(state))
	}
	return c
}

const accepted = "accepted"

// SignedIn counts a sign-in, which was accepted unless there is a refusal.
func (c *Counters) SignedIn(refusal *proto.Refusal) {
	c.signIns.WithLabelValues(string(cmp.Or(refusal, &proto.Refusal{Code: accepted}).Code)).Inc()
}

// RefusedMinion counts a refusal on the minions' ports.
func (c *Counters) RefusedMinion(reason proto.Code) {
	c.minionRefusals.WithLabelValues(string(reason)).Inc()
}

// Ended implements dispatch.Observer.
func (c *Counters) Ended(state jobs.State, age time.Duration) {
	c.ended.WithLabelValues(string(state)).Inc()
	if age > 0 {
		c.latency.Observe(age.Seconds())
	}
}

// Committed implements dispatch.Observer.
func (c *Counters) Committed(took time.Duration, err error) {
	if c.commits.Observe(took.Seconds()); err != nil {
		c.failedCommits.Inc()
	}
}
