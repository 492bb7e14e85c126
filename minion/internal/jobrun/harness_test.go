package jobrun

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"brine/minion/internal/module"

	"github.com/rs/zerolog"

	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/journal"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
	"brine/proto"
)

const (
	killGrace = 5 * time.Second
	startBy   = 5 * time.Second
)

// host is a minion's machine and its master. It outlasts the minion's processes.
type host struct {
	*Pool
	t         *testing.T
	path      string
	functions *registry.Registry

	mu sync.Mutex
	// back is nil while the master can be reached.
	back           chan struct{}
	looksConnected bool
	noPermission   bool
	refusal        error
	runs           []string
	// claimRefusal answers claims, and horizon a Recap.
	claimRefusal error
	horizon      jobs.Horizon
	claims       []*proto.Started
	gates        map[string]chan struct{}
	reports      []*proto.Report
	notices      []jobs.Key
	output       []*proto.Output
	reattaches   int
	roomRefusal  error
}

// onHost runs a test in fake time, with a minion that has two slots.
func onHost(t *testing.T, test func(h *host)) {
	synctest.Test(t, func(t *testing.T) {
		h := &host{t: t, path: filepath.Join(t.TempDir(), "journal.db"), gates: map[string]chan struct{}{}}
		load := func() module.Module { return module.Module{Functions: h.list()} }
		h.functions = registry.New(registry.Options{Modules: []module.Entry{{Load: load, Names: []string{"t"}}}})
		h.start()
		defer func() {
			h.crash()
			h.mu.Lock()
			for _, gate := range h.gates {
				select {
				case <-gate:
				default:
					close(gate)
				}
			}
			h.mu.Unlock()
			time.Sleep(time.Minute)
		}()
		test(h)
	})
}

type nameArgs struct {
	Name string `arg:"name,required"`
}

type namedCall struct {
	*module.Call
	name string
}

// list returns functions that take a name, and note it when they run.
func (h *host) list() module.Functions {
	type body func(ctx context.Context, call namedCall, gate <-chan struct{}) (value.Value, error)
	define := func(spec function.Spec, run body) module.Function {
		return function.Define(spec, func(ctx context.Context, call *module.Call, args *nameArgs) (value.Value, error) {
			h.locked(func() { h.runs = append(h.runs, args.Name) })
			return run(ctx, namedCall{call, args.Name}, h.gate(args.Name))
		})
	}
	echo := func(_ context.Context, call namedCall, _ <-chan struct{}) (value.Value, error) {
		return value.Text(call.name), nil
	}
	return module.Functions{
		define(function.Spec{Name: "t.echo"}, echo),
		define(function.Spec{Name: "t.read", Traits: function.ReadOnly}, echo),
		define(function.Spec{Name: "t.urgent", Traits: function.Urgent}, echo),
		define(function.Spec{Name: "t.large"}, func(context.Context, namedCall, <-chan struct{}) (value.Value, error) {
			return value.Text(strings.Repeat("x", 10*keptInMemory)), nil
		}),
		define(function.Spec{Name: "t.panic"}, func(context.Context, namedCall, <-chan struct{}) (value.Value, error) { panic("boom") }),
		define(function.Spec{Name: "t.wait"}, func(ctx context.Context, call namedCall, gate <-chan struct{}) (value.Value, error) {
			_, _ = call.Live.Write([]byte("waiting\n"))
			select {
			case <-gate:
				return value.Text("done"), nil
			case <-ctx.Done():
				return value.Text("so far"), nil
			}
		}),
		define(function.Spec{Name: "t.stuck"}, func(_ context.Context, _ namedCall, gate <-chan struct{}) (value.Value, error) {
			<-gate
			return value.Text("at last"), nil
		}),
	}
}

func (h *host) locked(use func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	use()
}

func (h *host) gate(name string) chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.gates[name] == nil {
		h.gates[name] = make(chan struct{})
	}
	return h.gates[name]
}

func (h *host) end(name string) {
	close(h.gate(name))
	synctest.Wait()
}

func (h *host) open() []journal.Entry {
	opened, entries, err := journal.Open(h.path, zerolog.Nop())
	if err != nil {
		h.t.Fatal(err)
	}
	h.Pool = New(Config{
		ID: "web1", Functions: h.functions, Journal: opened, Master: master{h},
		Runner: proc.NewRunner(proc.Options{}), MaxJobs: 2, KillGrace: killGrace,
	})
	return entries
}

func (h *host) start() { h.takeUp(h.open()) }

func (h *host) takeUp(entries []journal.Entry) {
	h.Recover(entries, func(_ context.Context, _ jobs.Key, handover journal.Handover) jobs.Result {
		return jobs.Result{State: jobs.Succeeded, Return: value.PackText(handover.Kind)}
	})
	synctest.Wait()
}

// fillDisk makes every write to the journal fail, for the rest of this process.
func (h *host) fillDisk() { _ = h.Journal.Close() }

// crash lets nothing more reach the journal or the master.
func (h *host) crash() {
	synctest.Wait()
	h.close()
	_ = h.Journal.Close()
	h.Pool.mu.Lock()
	defer h.Pool.mu.Unlock()
	for _, j := range h.jobs {
		if j.cancel != nil {
			j.cancel(errClosing)
		}
	}
}

func (h *host) shutDown(resume bool) {
	h.Close(resume)
	h.crash()
}

func key(number int) jobs.Key {
	return jobs.Key{ID: jobs.NextID("", time.Unix(int64(number), 0))}
}

func newSpec(number int, name, word string) *proto.Job {
	return &proto.Job{Key: key(number), Call: jobs.Call{Function: name, Words: []string{word}}, StartBy: time.Now().Add(startBy).UnixNano()}
}

func (h *host) send(spec *proto.Job) *proto.Job {
	h.Receive(spec)
	synctest.Wait()
	return spec
}

// occupy takes both slots, with the jobs 101 and 102, named x and y.
func (h *host) occupy() {
	h.send(newSpec(101, "t.wait", "x"))
	h.send(newSpec(102, "t.wait", "y"))
}

func (h *host) cancel(spec *proto.Job) {
	h.Cancel(&proto.Cancel{Job: spec.Key, Function: spec.Call.Function, StartBy: spec.StartBy})
	synctest.Wait()
}

func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

func (h *host) wantRuns(names ...string) {
	h.t.Helper()
	var runs []string
	if h.locked(func() { runs = slices.Clone(h.runs) }); !slices.Equal(runs, names) {
		h.t.Fatalf("ran %q, want %q", runs, names)
	}
}

// results leaves out the answers to copies that came after the result was acknowledged.
func (h *host) results(job jobs.Key) (results []jobs.Result) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, report := range h.reports {
		if report.Job == job && !report.Repeated {
			results = append(results, report.Result)
		}
	}
	return results
}

// wantResult checks that the master has had exactly one result for a job.
func (h *host) wantResult(job jobs.Key, state jobs.State, part string) {
	h.t.Helper()
	results := h.results(job)
	if len(results) != 1 || results[0].State != state || !strings.Contains(string(results[0].Return), part) ||
		(results[0].Retcode == 0) != (state == jobs.Succeeded) {
		h.t.Fatalf("job %s gave %.300v, want one that is %s with %.50q", job, results, state, part)
	}
}
