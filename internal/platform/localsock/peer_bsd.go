//go:build darwin || freebsd

package localsock

import "golang.org/x/sys/unix"

func peer(fd int) (uid int, groups []uint32, err error) {
	credentials, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, nil, err
	}
	return int(credentials.Uid), credentials.Groups[:min(int(credentials.Ngroups), len(credentials.Groups))], nil
}
