package master

import (
	"slices"
	"sync"
	"time"

	"brine/master/internal/cluster"
	"brine/master/internal/store"
)

// membersAge is how long an answer about the cluster's masters is used. The node's own survey is too old for a
// master that has just joined, and a query for each turn would slow jobs down.
const membersAge = 20 * time.Millisecond

// allMastersSeal holds sealing back during a rolling upgrade: a master that cannot read an entry drops out.
func allMastersSeal(shared store.Store) func() bool {
	var mu sync.Mutex
	var asked time.Time
	all := true
	return func() bool {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(asked) > membersAge {
			// If the database is away, so is the commit that asks.
			if members, err := (store.Table[cluster.Member]{Store: shared, Name: store.Masters}).All(""); err == nil {
				all = !slices.ContainsFunc(members, func(member cluster.Member) bool { return !member.Seals })
			}
			asked = time.Now()
		}
		return all
	}
}
