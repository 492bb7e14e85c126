package reactor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/api"
	"brine/internal/config"
	"brine/internal/filetree"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/events"
	"brine/master/internal/gate"
	"brine/master/internal/runner"
	"brine/master/internal/store"
)

// bed is a reactor with real files and a real bus, whose calls are only noted. It needs a synctest bubble.
type bed struct {
	t        *testing.T
	dir      string
	bus      events.Bus
	store    rowStore
	settings atomic.Pointer[config.Master]
	// stop returns when the reactor has ended.
	stop func()
	log  strings.Builder
	// onJob, if set, runs inside each Submit.
	onJob func(id jobs.ID, job *api.Submission)

	mu            sync.Mutex
	calls, faults []string
	submitted     []api.Submission
	callers       []gate.Principal
}

// newBed takes the configuration, then names and contents of files.
func newBed(t *testing.T, settings string, files ...string) *bed {
	b := &bed{t: t, dir: t.TempDir()}
	for pair := range slices.Chunk(files, 2) {
		b.write(pair[0], pair[1])
	}
	b.configure(settings)
	b.start()
	return b
}

// start begins a reactor, which after a stop is another on the same store.
func (b *bed) start() {
	t := b.t
	access := gate.New(nil, nil)
	if _, err := access.Configure(b.settings.Load()); err != nil {
		t.Fatal(err)
	}
	roots := filetree.New(func() []config.FileRoot { return b.settings.Load().FileRoots })
	reactor := New(Config{
		Settings: b.settings.Load, Events: &b.bus, Store: &b.store, Gate: access, Calls: b, Runners: b,
		Files: roots, Log: zerolog.New(zerolog.SyncWriter(&b.log)),
	})
	var running sync.WaitGroup
	reader := b.bus.Follow()
	ctx, cancel := context.WithCancel(t.Context())
	running.Go(func() { reactor.Run(ctx) })
	running.Go(func() { b.noteFaults(ctx, reader) })
	b.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(b.stop)
}

func (b *bed) write(name, content string) {
	path := filepath.Join(b.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		b.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bed) configure(settings string) {
	if !strings.Contains(settings, "reactor_role:") {
		settings += "\nreactor_role: admin"
	}
	b.write("master", "root_dir: .\nfile_roots: {base: [base], dev: [dev]}\n"+settings)
	loaded, _, err := config.LoadMaster(b.dir)
	if err != nil {
		b.t.Fatal(err)
	}
	b.settings.Store(&loaded)
}

func (b *bed) noteFaults(ctx context.Context, reader *events.Reader) {
	for ctx.Err() == nil {
		batch, _, _ := reader.Read(ctx)
		for _, event := range batch {
			if event.Tag == faultTag {
				data := event.Data()
				b.mu.Lock()
				b.faults = append(b.faults, textOf(data, "kind")+" "+textOf(data, "sender")+": "+textOf(data, "error"))
				b.mu.Unlock()
			}
		}
	}
}

func (b *bed) note(p gate.Principal, what string, call jobs.Call) (number int) {
	for at, word := range call.Words {
		what += fmt.Sprintf(" %c:%s", call.Form(at), word)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls, b.callers = append(b.calls, what), append(b.callers, p)
	return len(b.calls)
}

func (b *bed) Submit(_ context.Context, p gate.Principal, job *api.Submission) (*api.Receipt, error) {
	what := strings.TrimPrefix(job.TargetType+":"+job.Target+" "+job.Function, ":")
	id := jobs.ID(fmt.Sprintf("%020d", b.note(p, what, jobs.Call{Words: job.Words, Forms: job.Forms})))
	b.mu.Lock()
	b.submitted = append(b.submitted, *job)
	b.mu.Unlock()
	if b.onJob != nil {
		b.onJob(id, job)
	}
	return &api.Receipt{JID: id}, nil
}

func (b *bed) Start(p gate.Principal, request runner.Request) (runner.Job, error) {
	id := jobs.ID(fmt.Sprintf("%020d", b.note(p, string(request.Kind)+" "+request.Call.Function, request.Call)))
	done := make(chan runner.Outcome, 1)
	switch request.Call.Function {
	case "test.slow":
		time.Sleep(time.Minute)
	case "test.panic":
		panic("on purpose")
	case "test.fail_later":
		time.AfterFunc(time.Minute, func() { done <- runner.Outcome{Err: errors.New("on purpose")} })
		return runner.Job{ID: id, Done: done}, nil
	}
	done <- runner.Outcome{}
	return runner.Job{ID: id, Done: done}, nil
}

// publish makes an event of web1 whose data has x.
func (b *bed) publish(tag string, x value.Value) {
	b.bus.Publish(tag, 0, func() *value.Map {
		return value.NewMap().Set("id", value.Text("web1")).Set("data", value.NewMap().Set("x", value.Clone(x)))
	})
}

// take returns the calls and faults since it was last called, once nothing more can happen without time passing.
func (b *bed) take() (calls, faults []string) {
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	calls, faults, b.calls, b.faults = b.calls, b.faults, nil, nil
	return calls, faults
}

func (b *bed) expect(want ...string) {
	b.t.Helper()
	if calls, faults := b.take(); !slices.Equal(calls, want) || faults != nil {
		b.t.Errorf("got %q\nwant %q\nfaults: %q", calls, want, faults)
	}
}

func (b *bed) lastRecord() store.Audit { return b.callers[len(b.callers)-1].Sign(store.Audit{}) }
