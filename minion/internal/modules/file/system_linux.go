package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// maxAttribute is the kernel's bound on an extended attribute and on their list.
const maxAttribute = 64 << 10

func timesOf(info fs.FileInfo) (accessed, changed time.Time) {
	stat := rawStat(info)
	return time.Unix(stat.Atim.Unix()), time.Unix(stat.Ctim.Unix())
}

// copyAttributes copies extended attributes, which hold ACLs, capabilities and
// SELinux labels.
func copyAttributes(to *os.File, from string) error {
	buffer := make([]byte, maxAttribute)
	size, err := unix.Listxattr(from, buffer)
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	} else if err != nil {
		return fmt.Errorf("list extended attributes: %w", err)
	}
	// The new file may have inherited an ACL that the old one did not have.
	_ = unix.Fremovexattr(int(to.Fd()), "system.posix_acl_access")
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		if name == "" || name == "security.ima" || name == "security.evm" { // Those sign the old content.
			continue
		}
		size, err := unix.Getxattr(from, name, buffer)
		if err == nil {
			err = unix.Fsetxattr(int(to.Fd()), name, buffer[:size], 0)
		}
		if err != nil && !errors.Is(err, unix.ENODATA) && !errors.Is(err, unix.ENOTSUP) {
			return fmt.Errorf("keep the extended attribute %s: %w", name, err)
		}
	}
	return nil
}
