package sealed

import (
	"slices"
	"strings"

	"brine/crypto"
	"brine/jobs"
	"brine/master/internal/store"
)

// ForCopies returns what seals, in a copy of the store beneath, all that was stored while masters did not seal.
func (k *Keys) ForCopies(secretKeys func() []string) store.Rewrite {
	w := &wrapper{Store: k.stored, keys: k, secretKeys: secretKeys, encrypted: map[jobs.Key]bool{}}
	return func(batch *store.Batch) (*store.Batch, error) {
		sealed, err := w.sealBatch(batch)
		if err != nil {
			return nil, err
		}
		// A reader decrypts only once, so what is encrypted already must not be encrypted again.
		sealed.Targets = slices.Clone(sealed.Targets)
		for at, job := range batch.Jobs {
			if strings.HasPrefix(job.Call.Function, callPrefix) {
				sealed.Jobs[at] = job
			}
		}
		for at, target := range batch.Targets {
			if crypto.SealedBy(target.Return) != "" {
				sealed.Targets[at] = target
			}
		}
		for at, row := range batch.Rows {
			if crypto.SealedBy(row.Data) != "" {
				sealed.Rows[at] = row
			}
		}
		return sealed, nil
	}
}
