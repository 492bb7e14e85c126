package transfers

import (
	"os"
	"path/filepath"
	"time"

	"brine/master/internal/disk"
)

const (
	// A file lags if, after lagAfter, it would need more than lagLimit to arrive at its rate so far.
	lagAfter = 10 * time.Second
	lagLimit = 10 * time.Minute
)

// upload is the progress of a file that a minion is sending.
type upload struct {
	began   time.Time
	arrived int64
	evicted bool
}

func (u *upload) lags(size int64) bool {
	taken := time.Since(u.began)
	return taken > lagAfter && float64(size-u.arrived)*taken.Seconds() > float64(u.arrived)*lagLimit.Seconds()
}

// limit returns how many bytes all transfers may take. They leave a tenth of the free disk to the job store. The
// caller holds mu.
func (s *Stage) limit() int64 {
	written := s.used
	for _, t := range s.byID {
		for name, file := range t.uploads {
			written -= max(t.sizes[name]-file.arrived, 0)
		}
	}
	room := written + disk.Spare(filepath.Dir(s.config.Dir))
	return min(s.config.Limit, room-room/10)
}

// evictFile removes the largest upload of a minion that holds over a quarter of the limit, and more than is wanted. It
// spares an upload of t's own owner that is making progress. It reports whether it removed one. The caller holds mu.
func (s *Stage) evictFile(t *transfer, wanted, limit int64) bool {
	held, own := map[string]int64{}, wanted
	for id, each := range s.byID {
		for name := range each.uploads {
			held[name] += each.sizes[name]
		}
		if OwnerOf(id) == OwnerOf(t.id) {
			own += each.bytes()
		}
	}
	var victim *transfer
	var victimName string
	var most int64
	for id, each := range s.byID {
		for name, file := range each.uploads {
			size := each.sizes[name]
			inTheWay := file.lags(size) || OwnerOf(id) != OwnerOf(t.id) && held[name] > own
			if inTheWay && size > most && held[name] > max(limit/4, wanted) {
				victim, victimName, most = each, name, size
			}
		}
	}
	if victim == nil {
		return false
	}
	victim.uploads[victimName].evicted = true
	delete(victim.sizes, victimName)
	s.used -= most
	s.config.Log.Warn().Str("jid", string(victim.job)).Int64("bytes", most).
		Msg("dropped a file of the minion that has staged the most, to make room for another")
	if err := os.Remove(filepath.Join(victim.dir, victimName)); err != nil {
		s.config.Log.Warn().Err(err).Msg("cannot clear staged files")
	}
	return true
}
