package master

import (
	"slices"
	"sync"
	"time"

	"brine/master/internal/cluster"
	"brine/master/internal/store"
)

// membersAge is how long the list of the cluster's masters is cached. The node's own list is too old to have a master
// that has just joined, and a query for each commit would slow jobs down.
const membersAge = 20 * time.Millisecond

// allMastersSeal returns a function that reports whether every master can read encrypted data. During a rolling
// upgrade nothing is encrypted, since an older master stops at an entry that it cannot read.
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
