package safefs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

const (
	defaultLineEnding = "\r\n"
	errOtherDevice    = windows.ERROR_NOT_SAME_DEVICE
	// errInUse is how a rename fails over a file that another program has open.
	errInUse = windows.ERROR_SHARING_VIOLATION

	ownerAndGroup = windows.OWNER_SECURITY_INFORMATION | windows.GROUP_SECURITY_INFORMATION
)

// IDsOf returns KeepIDs, as Windows has no numbers for owners.
func IDsOf(fs.FileInfo) IDs { return KeepIDs() }

// NodeOf returns the zero Node, so no file counts as having hard links.
func NodeOf(fs.FileInfo) Node { return Node{} }

func timesOf(info fs.FileInfo) (accessed, created time.Time) {
	data := info.Sys().(*syscall.Win32FileAttributeData)
	return time.Unix(0, data.LastAccessTime.Nanoseconds()), time.Unix(0, data.CreationTime.Nanoseconds())
}

// ownerOf gives no owner for a file on a volume that keeps none.
func ownerOf(path string, _ fs.FileInfo) (Owner, error) {
	security, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, ownerAndGroup)
	if err != nil {
		return Owner{}, &fs.PathError{Op: "read the owner of", Path: path, Err: err}
	}
	var owner Owner
	if sid, _, _ := security.Owner(); sid != nil {
		owner.UID = sid.String()
	}
	if sid, _, _ := security.Group(); sid != nil {
		owner.GID = sid.String()
	}
	return owner, nil
}

// Chown changes the owner and the primary group of a file.
func Chown(path string, owner Owner) error {
	var parts windows.SECURITY_INFORMATION
	var user, group *windows.SID
	var userErr, groupErr error
	if owner.UID != "" {
		parts |= windows.OWNER_SECURITY_INFORMATION
		user, userErr = windows.StringToSid(owner.UID)
	}
	if owner.GID != "" {
		parts |= windows.GROUP_SECURITY_INFORMATION
		group, groupErr = windows.StringToSid(owner.GID)
	}
	err := errors.Join(userErr, groupErr)
	if err == nil && parts != 0 {
		err = windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, parts, user, group, nil, nil)
	}
	if err != nil {
		return &fs.PathError{Op: "chown", Path: path, Err: err}
	}
	return nil
}

// copyOwner gives a file the access list and the owner of another.
func copyOwner(to *os.File, from string, _ fs.FileInfo) error {
	security, err := windows.GetNamedSecurityInfo(from, windows.SE_FILE_OBJECT, ownerAndGroup|windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	if list, _, _ := security.DACL(); list != nil {
		parts := windows.SECURITY_INFORMATION(windows.DACL_SECURITY_INFORMATION | windows.UNPROTECTED_DACL_SECURITY_INFORMATION)
		if control, _, _ := security.Control(); control&windows.SE_DACL_PROTECTED != 0 {
			parts = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
		}
		if err := windows.SetNamedSecurityInfo(to.Name(), windows.SE_FILE_OBJECT, parts, nil, nil, list, nil); err != nil {
			return err
		}
	}
	owner, err := ownerOf(from, nil)
	if err == nil {
		err = Chown(to.Name(), owner)
	}
	if errors.Is(err, windows.ERROR_INVALID_OWNER) {
		return fs.ErrPermission
	}
	return err
}

// copyLinkOwner leaves a new directory or link to inherit from its parent.
func copyLinkOwner(string, fs.FileInfo) error { return nil }

// copyAttributes has work to do only on Linux.
func copyAttributes(*os.File, string, fs.FileMode) error { return nil }

// KeepAttributes has work to do only on Linux.
func KeepAttributes(_, _ *os.File, _ fs.FileMode) error { return nil }

// startWriting has work to do only on Linux.
func startWriting(*os.File) {}

// unixOwner gives no owner, since Windows has access lists instead.
func unixOwner(fs.FileInfo) Owner { return Owner{} }

// mayAccess goes by the read-only attribute alone, as Python does.
func mayAccess(path string, mode byte) error {
	info, err := os.Stat(path)
	if err == nil && mode == 'w' && !info.IsDir() && info.Mode()&0o200 == 0 {
		return fs.ErrPermission
	}
	return err
}
