//go:build !linux

package store

// unmapPages leaves it to the system to take the file's pages back.
func (boltTx) unmapPages() {}
