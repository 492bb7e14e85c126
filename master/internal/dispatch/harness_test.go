package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/cluster/clustertest"
	"brine/master/internal/events"
	"brine/master/internal/store"
	"brine/proto"
)

const (
	timeout   = 5 * time.Second
	lostAfter = time.Minute
)

var errDiskFull = errors.New("no space left on device")

// disk is a real store that can be made to refuse commits.
type disk struct {
	store.Store
	full    atomic.Bool
	commits atomic.Int64
	// room and fits limit the bytes of results, unless they are 0.
	room, fits atomic.Int64
}

func (d *disk) Commit(batch *store.Batch) error {
	if d.commits.Add(1); d.full.Load() || !d.takes(batch) {
		return errDiskFull
	}
	return d.Store.Commit(batch)
}

// master is a dispatcher that can be restarted.
type master struct {
	*Dispatcher
	t      *testing.T
	disk   *disk
	bus    events.Bus
	reader *events.Reader
	stop   func()
	// client is set for one of a cluster.
	client *clustertest.Client
	name   string
	// standings has "returning" or "deleted" for a minion that is not simply accepted.
	standings sync.Map
}

// onMaster runs a test in fake time.
func onMaster(t *testing.T, test func(m *master)) {
	synctest.Test(t, func(t *testing.T) {
		bolt, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer bolt.Close()
		m := &master{t: t, disk: &disk{Store: bolt}}
		m.reader = m.bus.Follow()
		m.start()
		defer func() { m.stop() }()
		test(m)
		m.wantNothingLeftOver()
	})
}

func (m *master) start() {
	shared := m.joinCluster()
	dispatcher, err := Load(Config{Store: m.disk, Cluster: shared, Events: &m.bus, Standing: func(id jobs.MinionID) (accepted, returning bool) {
		standing, _ := m.standings.Load(string(id))
		return standing != "deleted", standing == "returning"
	}}, Policy{LostAfter: lostAfter, MaxStoreSize: 1 << 30})
	m.must(err)
	ctx, cancel := context.WithCancel(m.t.Context())
	var running sync.WaitGroup
	running.Go(func() { dispatcher.Run(ctx) })
	if shared != nil {
		running.Go(func() { runNode(ctx, dispatcher) })
	}
	m.Dispatcher, m.stop = dispatcher, func() {
		cancel()
		running.Wait()
	}
	synctest.Wait()
}

func (m *master) restart() {
	m.stop()
	m.start()
}

func (m *master) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// wantNothingLeftOver checks that memory has what a restart would load, and no more.
func (m *master) wantNothingLeftOver() {
	m.t.Helper()
	m.stop()
	stored, err := m.disk.Unsettled()
	m.must(err)
	var want, got []string
	for _, job := range stored {
		for id, delivery := range job.Deliveries {
			if delivery.Unsettled() {
				want = append(want, fmt.Sprint(job.Job.Key, " ", id, " ", delivery.State))
			}
		}
	}
	for key, job := range m.open {
		for id, delivery := range job.deliveries {
			got = append(got, fmt.Sprint(key, " ", id, " ", delivery.State))
		}
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) || len(m.open) != len(stored) {
		m.t.Errorf("memory has %d jobs, %q; the store has %d, %q", len(m.open), got, len(stored), want)
	}
}

func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

func ids(names string) (minions []jobs.MinionID) {
	for name := range strings.FieldsSeq(names) {
		minions = append(minions, jobs.MinionID(name))
	}
	return minions
}

func newJob() jobs.Job {
	return jobs.Job{Call: jobs.Call{Function: "cmd.run", Words: []string{"true"}}, Timeout: timeout}
}

func (m *master) submit(job jobs.Job, minions string) jobs.Key {
	m.t.Helper()
	stored, err := m.Submit(context.Background(), job, ids(minions), store.Audit{})
	m.must(err)
	return stored.Key
}

func (m *master) targets(job jobs.Key) []store.Target {
	m.t.Helper()
	synctest.Wait()
	minions, err := m.disk.Minions(job)
	m.must(err)
	targets, err := m.disk.Targets(job, minions)
	m.must(err)
	return targets
}

// want checks the stored states of a job's targets, in the order of their ids.
func (m *master) want(job jobs.Key, states string) {
	m.t.Helper()
	var got []string
	for _, target := range m.targets(job) {
		got = append(got, string(target.Delivery.State))
	}
	if !slices.Equal(got, strings.Fields(states)) {
		m.t.Fatalf("the targets are %v, want %s", got, states)
	}
}

func (m *master) wantReturn(job jobs.Key, part string) {
	m.t.Helper()
	if got := m.targets(job)[0].Return; !strings.Contains(string(got), part) {
		m.t.Fatalf("the result is %q, want %q in it", got, part)
	}
}

// wantEvents checks the events since the last call, each as the end of its tag and its state.
func (m *master) wantEvents(want ...string) {
	m.t.Helper()
	synctest.Wait()
	ctx, cancel := context.WithCancel(m.t.Context())
	cancel()
	published, _, _ := m.reader.Read(ctx)
	var got []string
	for _, event := range published {
		var data struct{ State string }
		m.must(json.Unmarshal(value.AppendJSON(nil, event.Data(), -1), &data))
		got = append(got, strings.TrimSpace(strings.SplitN(event.Tag, "/", 4)[3]+" "+data.State))
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("events %q, want %q", got, want)
	}
}

func outcome(start func(done func(error))) error {
	result := make(chan error, 1)
	start(func(err error) { result <- err })
	return <-result
}

// link is a minion's end of a Link.
type link struct {
	master *master
	id     jobs.MinionID
	ctx    context.Context
	cut    context.CancelFunc
	// horizon came with its welcome.
	horizon jobs.Horizon

	mu       sync.Mutex
	received []string
}

func (l *link) Context() context.Context { return l.ctx }

func (l *link) Close(error)      { l.cut() }
func (l *link) ID() proto.LinkID { return proto.LinkID{} }

func (l *link) Publish(encoded proto.Encoded) {
	_, message, err := proto.Decode(append([]byte{byte(encoded.Kind), 0, 0, 0, 0}, encoded.Body...))
	if err != nil {
		l.master.t.Error(err)
	}
	if job, isJob := message.(*proto.Job); isJob {
		if delivery, err := l.master.disk.Delivery(job.Key, l.id); err != nil || delivery.State == jobs.Queued {
			l.master.t.Errorf("a job was published before that was committed: %v, %v", delivery, err)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.received = append(l.received, strings.TrimPrefix(fmt.Sprintf("%T", message), "*proto."))
}

// want checks the kinds of message that were published since the last call.
func (l *link) want(kinds string) {
	l.master.t.Helper()
	synctest.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Equal(l.received, strings.Fields(kinds)) {
		l.master.t.Fatalf("%s received %v, want [%s]", l.id, l.received, kinds)
	}
	l.received = nil
}

func (m *master) tryAttach(id jobs.MinionID, hello proto.Hello) (*link, error) {
	l := &link{master: m, id: id}
	l.ctx, l.cut = context.WithCancel(m.t.Context())
	if hello.Journal == "" {
		hello.Journal = "first"
	}
	return l, outcome(func(done func(error)) {
		m.Attach(id, l, &hello, func(horizon jobs.Horizon, err error) {
			l.horizon = horizon
			done(err)
		})
	})
}

func (m *master) greet(id jobs.MinionID, hello proto.Hello) *link {
	m.t.Helper()
	l, err := m.tryAttach(id, hello)
	m.must(err)
	return l
}

func (m *master) attach(id jobs.MinionID, held ...proto.Held) *link {
	m.t.Helper()
	return m.greet(id, proto.Hello{Held: held})
}

func (l *link) detach() {
	l.cut()
	l.master.Detach(l.id, l, time.Now())
	synctest.Wait()
}

func (l *link) started(job jobs.Key) {
	l.master.must(outcome(func(done func(error)) { l.master.Started(l.id, job, done) }))
}

func newReport(job jobs.Key, state jobs.State, text string) *proto.Report {
	return &proto.Report{Job: job, Call: jobs.Call{Function: "cmd.run"}, Result: jobs.Result{State: state, Return: value.PackText(text)}}
}

func (l *link) tryReport(job jobs.Key, state jobs.State, text string) error {
	return outcome(func(done func(error)) { l.master.Report(l.id, l, newReport(job, state, text), done) })
}

func (l *link) report(job jobs.Key, state jobs.State) {
	l.master.t.Helper()
	l.master.must(l.tryReport(job, state, "the answer"))
}

// together makes all that post posts share one turn.
func (m *master) together(post func()) {
	release := make(chan struct{})
	m.post(func(*turn) error {
		<-release
		return nil
	}, nil)
	synctest.Wait()
	post()
	synctest.Wait()
	close(release)
	synctest.Wait()
}
