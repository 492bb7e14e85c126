package safefs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxAttribute is the kernel's bound on an extended attribute and on their list.
	maxAttribute = 64 << 10
	accessList   = "system.posix_acl_access"
)

func timesOf(info fs.FileInfo) (accessed, changed time.Time) {
	stat := rawStat(info)
	return time.Unix(stat.Atim.Unix()), time.Unix(stat.Ctim.Unix())
}

// copyAttributes copies extended attributes, which hold ACLs, capabilities and
// SELinux labels. mode is the one that the file is about to get.
func copyAttributes(to *os.File, from string, mode fs.FileMode) error {
	list := func(into []byte) (int, error) { return unix.Listxattr(from, into) }
	get := func(name string, into []byte) (int, error) { return unix.Getxattr(from, name, into) }
	return setAttributes(to, mode, list, get)
}

// KeepAttributes gives a new file the extended attributes, and so the ACL, of the open one that it replaces.
// mode is the one that the new file is about to get.
func KeepAttributes(to, from *os.File, mode fs.FileMode) error {
	list := func(into []byte) (int, error) { return unix.Flistxattr(int(from.Fd()), into) }
	get := func(name string, into []byte) (int, error) { return unix.Fgetxattr(int(from.Fd()), name, into) }
	return setAttributes(to, mode, list, get)
}

func setAttributes(
	to *os.File, mode fs.FileMode, list func([]byte) (int, error), get func(string, []byte) (int, error),
) error {
	buffer := make([]byte, maxAttribute)
	size, err := list(buffer)
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	} else if err != nil {
		return fmt.Errorf("list extended attributes: %w", err)
	}
	// The new file may have inherited an ACL that the old one did not have.
	_ = unix.Fremovexattr(int(to.Fd()), accessList)
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		if name == "" || name == "security.ima" || name == "security.evm" { // Those sign the old content.
			continue
		}
		size, err := get(name, buffer)
		if err == nil && name == accessList {
			limitAccessList(buffer[:size], mode)
		}
		if err == nil {
			err = unix.Fsetxattr(int(to.Fd()), name, buffer[:size], 0)
		}
		if err != nil && !errors.Is(err, unix.ENODATA) && !errors.Is(err, unix.ENOTSUP) {
			return fmt.Errorf("keep the extended attribute %s: %w", name, err)
		}
	}
	return nil
}

// limitAccessList does to an ACL what chmod would. Setting the list sets the mode
// too, and the old mode may be wider than the new content allows.
func limitAccessList(list []byte, mode fs.FileMode) {
	const headerSize, entrySize, maskTag, otherTag = 4, 8, 0x10, 0x20
	for at := headerSize; at+entrySize <= len(list); at += entrySize {
		switch binary.LittleEndian.Uint16(list[at:]) {
		case maskTag:
			binary.LittleEndian.PutUint16(list[at+2:], uint16(mode>>3&7))
		case otherTag:
			binary.LittleEndian.PutUint16(list[at+2:], uint16(mode&7))
		}
	}
}

// startWriting sends a file's content on its way to the disk, so that a later sync is short.
func startWriting(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // That sync reports any fault.
}
