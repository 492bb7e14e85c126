package master

import (
	"slices"

	"brine/master/internal/cluster"
	"brine/master/internal/sealed"
)

// sealStore puts the seal between the master and its store. The fleet gives it its keys.
func (d *daemon) sealStore() {
	d.store, d.storageKeys = sealed.Wrap(d.store, func() []string { return d.config.Load().SecretKeys })
	// A master that cannot open what the others seal would drop out in the middle of a rolling upgrade.
	d.storageKeys.Wanted = func() bool {
		return d.node == nil || !slices.ContainsFunc(d.node.Members(), func(other cluster.Member) bool { return !other.Seals })
	}
}
