package store

import "golang.org/x/sys/unix"

// unmapPages takes the file's pages out of this process's resident memory. They stay in the system's cache.
func (t boltTx) unmapPages() {
	// The mapping is shared and read-only, so nothing is lost, whether or not this works.
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, t.DB().Info().Data, uintptr(t.Size()), unix.MADV_DONTNEED)
}
