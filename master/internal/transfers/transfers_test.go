package transfers

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStage(t *testing.T, limit int64) *Stage {
	t.Helper()
	bolt, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
	must(t, err)
	t.Cleanup(func() { _ = bolt.Close() })
	s, err := Load(Config{Dir: t.TempDir(), Limit: limit, Store: bolt})
	must(t, err)
	return s
}

// begin opens a transfer whose job is running on the minions a and b.
func begin(t *testing.T, s *Stage, function, payload string) (string, jobs.ID) {
	t.Helper()
	id, _, err := s.Create("ann", strings.NewReader(payload))
	must(t, err)
	last, err := s.config.Store.LastJobID()
	must(t, err)
	job := &jobs.Job{Key: jobs.Key{ID: jobs.NextID(last, time.Now())}, Call: jobs.Call{Function: function}, IdempotencyKey: id}
	must(t, s.config.Store.Commit(&store.Batch{Jobs: []*jobs.Job{job}}))
	set(t, s, job.Key.ID, jobs.Running, "a", "b")
	return id, job.Key.ID
}

func set(t *testing.T, s *Stage, job jobs.ID, state jobs.State, minions ...jobs.MinionID) {
	t.Helper()
	for _, minion := range minions {
		must(t, s.config.Store.Commit(&store.Batch{Targets: []store.Target{{Job: jobs.Key{ID: job}, Minion: minion, Delivery: jobs.Delivery{State: state}}}}))
	}
}

func expect(t *testing.T, want proto.Code) func(proto.Message, error) {
	return func(_ proto.Message, err error) {
		t.Helper()
		if refusal, refused := errors.AsType[*proto.Refusal](err); refused && refusal.Code != want || !refused && (err != nil || want != "") {
			t.Errorf("got %v, want the code %q", err, want)
		}
	}
}

func TestOnlyARunningTargetDoesWhatItsJobAsks(t *testing.T) {
	s := newStage(t, MaxStaged)
	_, receive := begin(t, s, proto.ReceiveFunction, "secret")
	_, send := begin(t, s, proto.SendFunction, "")
	_, other := begin(t, s, "test.ping", "secret")
	allowed, forbidden := expect(t, ""), expect(t, proto.CodeForbidden)
	allowed(s.Read("a", &proto.StagedRead{Job: receive}))
	allowed(s.Write("a", &proto.StagedWrite{Job: send, Size: 5}))
	forbidden(s.Write("a", &proto.StagedWrite{Job: send, Size: 6}))
	forbidden(s.Read("stranger", &proto.StagedRead{Job: receive}))
	forbidden(s.Write("stranger", &proto.StagedWrite{Job: send}))
	forbidden(s.Read("a", &proto.StagedRead{Job: send}))
	forbidden(s.Read("a", &proto.StagedRead{Job: other}))
	forbidden(s.Write("a", &proto.StagedWrite{Job: receive}))
	for _, state := range []jobs.State{jobs.Queued, jobs.Succeeded} {
		set(t, s, receive, state, "b")
		set(t, s, send, state, "b")
		forbidden(s.Read("b", &proto.StagedRead{Job: receive}))
		forbidden(s.Write("b", &proto.StagedWrite{Job: send}))
	}
}

func TestTheLimitOutlastsARestart(t *testing.T) {
	s := newStage(t, 10)
	id, job := begin(t, s, proto.SendFunction, "")
	expect(t, proto.CodeForbidden)(s.Write("a", &proto.StagedWrite{Job: job, Size: 11}))
	expect(t, "")(s.Write("a", &proto.StagedWrite{Job: job, Size: 7}))
	s, err := Load(s.config)
	must(t, err)
	if _, _, err := s.Create("ann", strings.NewReader("four")); !errors.Is(err, ErrFull) {
		t.Errorf("a payload over the limit gave %v", err)
	}
	expect(t, proto.CodeUnavailable)(s.Write("b", &proto.StagedWrite{Job: job, Size: 10}))
	must(t, s.Drop(id, "a"))
	expect(t, "")(s.Write("b", &proto.StagedWrite{Job: job, Size: 10}))
}

func TestSweep(t *testing.T) {
	s := newStage(t, MaxStaged)
	_, _, err := s.Create("ann", strings.NewReader("without a job"))
	must(t, err)
	begin(t, s, proto.ReceiveFunction, "open")
	_, delivered := begin(t, s, proto.ReceiveFunction, "delivered")
	_, uncollected := begin(t, s, proto.SendFunction, "")
	set(t, s, delivered, jobs.Succeeded, "a", "b")
	set(t, s, uncollected, jobs.Succeeded, "a", "b")
	for i, want := range []int{3, 1} {
		s.sweep(time.Now().Add(time.Duration(2*i) * abandonedAfter))
		if left, err := os.ReadDir(s.config.Dir); err != nil || len(left) != want {
			t.Errorf("sweep %d left %d transfers, %v; want %d", i, len(left), err, want)
		}
	}
	if s.used != int64(len("open")) {
		t.Errorf("%d bytes are counted", s.used)
	}
}

func TestAMinionThatTakesAllTheRoomLosesOnlyItsOwnFile(t *testing.T) {
	s := newStage(t, 100)
	innocent, _ := begin(t, s, proto.ReceiveFunction, "kept")
	id, job := begin(t, s, proto.SendFunction, "")
	expect(t, "")(s.Write("a", &proto.StagedWrite{Job: job, Size: 96}))
	expect(t, proto.CodeUnavailable)(s.Write("b", &proto.StagedWrite{Job: job, Size: 10}))
	s.byID[id].uploads[fileName("a")].began = time.Now().Add(-2 * lagAfter)
	expect(t, "")(s.Write("b", &proto.StagedWrite{Job: job, Size: 10}))
	expect(t, proto.CodeForbidden)(s.Write("a", &proto.StagedWrite{Job: job, Size: 96}))

	// Another operator does not wait.
	_, job = begin(t, s, proto.SendFunction, "")
	expect(t, "")(s.Write("a", &proto.StagedWrite{Job: job, Size: 86}))
	_, _, err := s.Create("bob", strings.NewReader("more"))
	must(t, err)
	_, err = s.Moved(innocent)
	must(t, err)
	file, err := s.Open(id, "b")
	must(t, err)
	must(t, file.Close())
}
