package transfers

import (
	"os"
	"strings"
)

// ownerEnd follows the owner at the start of a transfer's id.
const ownerEnd = ".copy."

// OwnerOf returns the owner that was given to Create, or "" if id is not that of a transfer.
func OwnerOf(id string) string {
	if owner, _, found := strings.Cut(id, ownerEnd); found {
		return owner
	}
	return ""
}

func (t *transfer) bytes() (total int64) {
	for _, size := range t.sizes {
		total += size
	}
	return total
}

// evictFor makes room for t. It finds the owner whose transfers weigh most and, if that is more than t's owner would
// have after getting what is wanted, removes that owner's least recently used transfer. It reports whether it did. The
// caller holds mu.
func (s *Stage) evictFor(t *transfer, wanted int64, weigh func(*transfer) int64) bool {
	held, idlest := map[string]int64{}, map[string]*transfer{}
	for id, each := range s.byID {
		owner, weight := OwnerOf(id), weigh(each)
		if held[owner] += weight; weight > 0 && (idlest[owner] == nil || each.touched.Before(idlest[owner].touched)) {
			idlest[owner] = each
		}
	}
	var victim *transfer
	most := held[OwnerOf(t.id)] + wanted
	for owner, weight := range held {
		if weight > most {
			victim, most = idlest[owner], weight
		}
	}
	if victim == nil {
		return false
	}
	delete(s.byID, victim.id)
	delete(s.byJob, victim.job)
	s.used -= victim.bytes()
	s.config.Log.Warn().Str("jid", string(victim.job)).
		Msg("dropped a copy of the operator who has staged the most, to make room for another's")
	if err := os.RemoveAll(victim.dir); err != nil {
		s.config.Log.Warn().Err(err).Msg("cannot clear staged files")
	}
	return true
}

// hasPlace reports whether one more transfer can be opened, and evicts another if that helps. The caller holds mu.
func (s *Stage) hasPlace(t *transfer) bool {
	return len(s.byID) < maxTransfers || s.evictFor(t, 1, func(*transfer) int64 { return 1 })
}

// hasRoom reports whether a transfer can have size more bytes, and evicts others if that helps. The caller holds mu.
func (s *Stage) hasRoom(t *transfer, size int64) bool {
	for limit := s.limit(); s.used+size > limit; {
		if !s.evictFile(t, size, limit) && !s.evictFor(t, size, (*transfer).bytes) {
			return false
		}
	}
	return true
}
