package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"brine/internal/version"
	"brine/master/internal/audit"
	"brine/master/internal/cluster"
	"brine/master/internal/dispatch"
	"brine/master/internal/fleet"
	"brine/master/internal/keys"
	"brine/master/internal/store"
)

// workloadWait keeps a scrape within Prometheus's patience when the store is stuck.
const workloadWait = 2 * time.Second

// Sources are what is read at each scrape.
type Sources struct {
	Fleet      *fleet.Fleet
	Keys       *keys.Registry
	Dispatcher *dispatch.Dispatcher
	Audit      *audit.Log
	// Node is nil outside a cluster.
	Node *cluster.Node
	// Queues gives the depth of the other queues, by name.
	Queues func() map[string]int
}

// Handler serves the metrics to whoever asks: the caller checks their rights.
func Handler(c *Counters, sources *Sources) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(c.signIns, c.minionRefusals, c.ended, c.failedCommits, c.latency, c.commits, sources,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})
}

// Describe implements prometheus.Collector, as one whose metrics are not declared.
func (*Sources) Describe(chan<- *prometheus.Desc) {}

type scrape chan<- prometheus.Metric

func (s scrape) gauge(name, help string, number int) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, float64(number))
}

func byLabel[Label ~string, Number int | int64](
	s scrape, kind prometheus.ValueType, name, help, label string, numbers map[Label]Number,
) {
	description := prometheus.NewDesc(name, help, []string{label}, nil)
	for each, number := range numbers {
		s <- prometheus.MustNewConstMetric(description, kind, float64(number), string(each))
	}
}

// Collect implements prometheus.Collector.
func (s *Sources) Collect(into chan<- prometheus.Metric) {
	out, connected := scrape(into), 0
	for _, status := range s.Fleet.Statuses() {
		if status.Connected && status.Site == nil {
			connected++
		}
	}
	states := map[store.KeyState]int{store.Accepted: 0, store.Pending: 0, store.Rejected: 0, store.Denied: 0}
	for _, key := range s.Keys.List() {
		states[key.State]++
	}
	ctx, cancel := context.WithTimeout(context.Background(), workloadWait)
	defer cancel()
	load, queues := s.Dispatcher.Workload(ctx), s.Queues()
	queues["dispatch"] = load.Waiting

	byLabel(out, prometheus.GaugeValue, "brine_build_info", "The master's release.", "version",
		map[string]int{version.Release: 1})
	out.gauge("brine_minions_connected", "Accepted minions that are connected.", connected)
	byLabel(out, prometheus.GaugeValue, "brine_minion_keys", "Minions' keys, by state.", "state", states)
	if load.Targets != nil {
		out.gauge("brine_jobs_open", "Jobs that have a target which may still change.", load.Jobs)
		byLabel(out, prometheus.GaugeValue, "brine_job_targets", "The targets that may still change, by state.",
			"state", load.Targets)
	}
	byLabel(out, prometheus.GaugeValue, "brine_queue_depth", "What waits, or is being served, in each queue.", "queue",
		queues)
	byLabel(out, prometheus.CounterValue, "brine_refusals_total", "Operators' calls that were refused.", "reason",
		s.Audit.Refusals())
	if s.Node != nil {
		out.gauge("brine_cluster_masters", "Masters that are alive, as last seen.", len(s.Node.Members()))
	}
}
