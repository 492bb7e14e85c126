// Package config reads the configuration of the master and the minion, from files that are laid out and named as
// Salt's are. LoadMaster and LoadMinion return the settings, the warnings, and one error with every fault.
//
// To add a key, add a field to Master or Minion, and a row to master_keys.go, minion_keys.go or shared_keys.go:
//
//	newKey(&m.LostAfter, duration(time.Second, maxDuration), Key{
//		Name: "lost_after", Default: "60s",
//		Help: "How long a minion with an open job may be unreachable before it counts as `lost`.",
//	}),
//
// Then run `make generate`, which writes the reference and the sample files from the rows.
//
// An unknown key is normally only a warning. There are two exceptions, so that a mistake never leaves a daemon less
// restricted than its files say: guards.go protects Brine's own restricting keys from being blank or misspelt, and
// restrictions.go refuses those of Salt's restricting keys that Brine does not implement.
package config
