package dispatch

import (
	"errors"
	"strings"
	"testing"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// Room is what the disk says that it has. Commit keeps to fits instead, which is all that PostgreSQL would show.
func (d *disk) Room() int64 {
	if room := d.room.Load(); room > 0 {
		return room
	}
	return d.Store.Room()
}

func (d *disk) takes(batch *store.Batch) bool {
	var size int64
	for _, target := range batch.Targets {
		size += int64(len(target.Return))
	}
	return d.fits.Load() == 0 || size <= d.fits.Load()
}

func (m *master) wantRoom(id jobs.MinionID, job jobs.Key, size int, want proto.Code) {
	m.t.Helper()
	err := outcome(func(done func(error)) { m.Room(id, &proto.Room{Job: job, Size: int64(size)}, done) })
	refusal, refused := errors.AsType[*proto.Refusal](err)
	if refused && refusal.Code != want || !refused && (err != nil || want != "") {
		m.t.Fatalf("%s got %v, not %q", id, err, want)
	}
}

func TestAResultWithoutRoomIsHeldUntilThereIsOrItIsCancelled(t *testing.T) {
	const size = 1 << 20
	onMaster(t, func(m *master) {
		a := m.attach("a")
		m.attach("b")
		kept, cancelled := m.submit(newJob(), "a"), m.submit(newJob(), "b")
		watcher := m.Watch(kept)
		defer watcher.Close()
		m.disk.room.Store(size / 2)
		m.wantRoom("a", kept, size, proto.CodeNoRoom)
		m.wantRoom("b", cancelled, size, proto.CodeNoRoom)
		if len(watcher.Take()) != 1 || !strings.Contains(m.Held(kept, "a"), "no room for its result of 1048576 bytes") {
			t.Errorf("a watcher learns %q", m.Held(kept, "a"))
		}
		// A minion that does not ask must be told to try again.
		refusal, _ := errors.AsType[*proto.Refusal](a.tryReport(kept, jobs.Succeeded, strings.Repeat("x", size)))
		if refusal == nil || refusal.Code != proto.CodeUnavailable {
			t.Errorf("got %v", refusal)
		}

		_, err := m.Cancel(cancelled)
		m.must(err)
		m.wantRoom("b", cancelled, size, proto.CodeNotFound)
		m.wantRoom("b", cancelled, size, proto.CodeNotFound)
		m.want(cancelled, "cancelled")
		m.wantReturn(cancelled, "ran to its end")

		m.disk.room.Store(0)
		m.wantRoom("a", kept, size, "")
		m.must(a.tryReport(kept, jobs.Succeeded, strings.Repeat("x", size)))
		m.want(kept, "succeeded")
	})
}

func TestAResultThatDoesNotFitFailsNoOther(t *testing.T) {
	for _, tooLarge := range []int{proto.AskAbove / 2, 8 * proto.AskAbove} {
		onMaster(t, func(m *master) {
			links := []*link{m.attach("a"), m.attach("b"), m.attach("c")}
			job := m.submit(newJob(), "a b c")
			m.disk.fits.Store(int64(tooLarge - 1))
			m.together(func() {
				for i, size := range []int{10, tooLarge, tooLarge / 2} {
					report := newReport(job, jobs.Succeeded, strings.Repeat("x", size))
					m.Report(links[i].id, links[i], report, func(err error) {
						if (err != nil) != (size == tooLarge) {
							t.Errorf("a result of %d bytes got %v", size, err)
						}
					})
				}
			})
			m.want(job, "succeeded sent succeeded")
			if m.Held(job, "b") == "" || m.Held(job, "c") != "" {
				t.Errorf("held are %q and %q", m.Held(job, "b"), m.Held(job, "c"))
			}
			_, err := m.Cancel(job)
			m.must(err)
			m.must(links[1].tryReport(job, jobs.Succeeded, strings.Repeat("x", tooLarge)))
			m.want(job, "succeeded cancelled succeeded")
		})
	}
}
