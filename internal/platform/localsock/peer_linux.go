package localsock

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// peer asks the kernel, which also knows the groups that a directory service gave at login.
func peer(fd int) (uid int, groups []uint32, err error) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, nil, err
	}
	return int(credentials.Uid), append(otherGroups(fd), credentials.Gid), nil
}

// otherGroups returns none on a kernel before 4.13.
func otherGroups(fd int) []uint32 {
	const idSize = 4
	for size := uint32(64 * idSize); ; {
		groups := make([]uint32, size/idSize)
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_PEERGROUPS,
			uintptr(unsafe.Pointer(&groups[0])), uintptr(unsafe.Pointer(&size)), 0)
		switch errno {
		case 0:
			return groups[:size/idSize]
		case unix.ERANGE: // size is now what is needed
		default:
			return nil
		}
	}
}
