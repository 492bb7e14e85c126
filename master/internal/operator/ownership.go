package operator

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/store"
	"brine/master/internal/transfers"
	"brine/proto"
)

// keySeparator joins an account to an idempotency key. A caller's key that has one is never stored as it is.
const keySeparator = "\x00"

// ownerTag stands for p's account in the id of a transfer.
func ownerTag(p gate.Principal) string {
	sum := sha256.Sum256([]byte(p.Account()))
	return hex.EncodeToString(sum[:16])
}

func mayUseTransfer(p gate.Principal, id string) bool {
	return p.IsAdmin() || transfers.OwnerOf(id) == ownerTag(p)
}

// scopeKey gives a job its idempotency key as the store has it, so that the keys of two accounts never collide. The
// first account to use a key keeps it unchanged, which is how a transfer finds its job. Later ones get a prefix.
func (s *Service) scopeKey(p gate.Principal, job *jobs.Job) error {
	key := job.IdempotencyKey
	if key == "" {
		return nil
	}
	job.IdempotencyKey = p.Account() + keySeparator + key
	copies := job.Call.Function == proto.ReceiveFunction || job.Call.Function == proto.SendFunction
	if strings.Contains(key, keySeparator) || (copies || transfers.OwnerOf(key) != "") && !mayUseTransfer(p, key) {
		return nil
	}
	if _, err := s.Store.JobByIdempotencyKey(job.IdempotencyKey); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	first, err := s.Store.JobByIdempotencyKey(key)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	// A job that was stored without an account may be theirs, and must not run again.
	if err != nil || p.Owns(first.Job.Account) || first.Job.Account == "" && first.Job.User == p.Name() {
		job.IdempotencyKey = key
	}
	return nil
}
