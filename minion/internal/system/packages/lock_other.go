//go:build !linux

package packages

// holder finds nothing, as the managers whose locks are probed run only on Linux.
func (locks) holder() string { return "" }
