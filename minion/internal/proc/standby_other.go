//go:build !linux

package proc

// standBy needs a second, independent end of each pipe, which only Linux gives.
func (*Runner) standBy([]*stream) {}
