package scope

import (
	"bytes"

	"brine/internal/value"
)

// KeptPillarItem returns a key of the minion's copy of its pillar, or nil. It never asks the master.
func (o *Opener) KeptPillarItem(key string) value.Value {
	last := o.kept.Load()
	if last == nil || !bytes.Contains(last.Data, []byte(key)) {
		return nil
	}
	data, _ := unpackMap(last.Data)
	item, _ := data.Get(key)
	return item
}
