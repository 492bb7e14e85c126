package schedule

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/rs/zerolog"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
	"brine/jobs"
)

var persist = How{Persist: true}

// host is a minion's machine in fake time, which begins at midnight UTC on Saturday, 1 January 2000.
type host struct {
	*Scheduler
	t      *testing.T
	path   string
	config string
	began  time.Time

	mu      sync.Mutex
	skew    time.Duration
	leaving bool
	// runs has "NAME@TIME", where the time is what has really passed.
	runs    []string
	log     bytes.Buffer
	fetches int
	// served is the pillar's schedule, or "" while the master fails.
	served string
}

func onHost(t *testing.T, config string, test func(h *host)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		h := &host{t: t, path: filepath.Join(t.TempDir(), "schedule"), config: config, began: time.Now()}
		h.start()
		defer func() {
			h.Close()
			time.Sleep(time.Hour)
		}()
		test(h)
	})
}

func yaml(t *testing.T, text string) *value.Map {
	t.Helper()
	parsed, err := yamlvalue.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	entries, _ := parsed.(*value.Map)
	return entries
}

func (h *host) with(use func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	use()
}

func (h *host) Write(line []byte) (n int, err error) {
	h.with(func() { n, err = h.log.Write(line) })
	return n, err
}

func (h *host) start() {
	h.Scheduler = New(Options{
		ID: "web1", File: h.path, Run: h.run, FetchPillar: h.fetch, Log: zerolog.New(h),
		Leaving: func() (leaving bool) { h.with(func() { leaving = h.leaving }); return leaving },
		Wall:    func() (now time.Time) { h.with(func() { now = time.Now().Add(h.skew) }); return now },
		Check:   func(jobs.Call) error { return nil },
	})
	_ = h.Configure(yaml(h.t, h.config))
	synctest.Wait()
}

func (h *host) run(job Job) *jobs.Result {
	h.with(func() { h.runs = append(h.runs, job.Trigger.Schedule+"@"+time.Since(h.began).String()) })
	if job.Call.Function == "t.slow" {
		time.Sleep(25 * time.Minute)
	}
	return &jobs.Result{State: jobs.Succeeded}
}

func (h *host) fetch(context.Context) (value.Value, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.fetches++; h.served == "" {
		return nil, errors.New("no link")
	}
	return yamlvalue.Parse(h.served)
}

// restart is a crash: nothing more is saved.
func (h *host) restart(down time.Duration) {
	h.Scheduler.mu.Lock()
	h.dirty = false
	h.Scheduler.mu.Unlock()
	h.Close()
	time.Sleep(down)
	h.start()
}

func (h *host) step(by time.Duration) { h.with(func() { h.skew += by }) }

func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

func (h *host) takeRuns() (runs []string) {
	synctest.Wait()
	h.with(func() { runs, h.runs = h.runs, nil })
	return runs
}

// want checks the runs since it was last called.
func (h *host) want(runs ...string) {
	h.t.Helper()
	if got := h.takeRuns(); !slices.Equal(got, runs) {
		h.t.Fatalf("ran %q, want %q", got, runs)
	}
}

func (h *host) wantLog(part string) {
	h.t.Helper()
	h.with(func() {
		if !strings.Contains(h.log.String(), part) {
			h.t.Fatalf("the log lacks %q:\n%s", part, &h.log)
		}
	})
}

func (h *host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}
