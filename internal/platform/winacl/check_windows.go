// Package winacl keeps ordinary users away from what a privileged process
// trusts. By default any user may add files and folders anywhere under
// C:\ProgramData, and change whatever is in a new folder under C:\.
package winacl

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	trustedInstaller = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"
	deleteChild      = 0x40
	// nameSurrogate marks the reparse tags of junctions and symbolic links.
	nameSurrogate = 0x20000000
)

// The rights that let a user take over a drive's root, a folder on the way, and
// the file or folder that is to be trusted.
const (
	takeRoot   windows.ACCESS_MASK = windows.GENERIC_ALL | windows.WRITE_DAC | windows.WRITE_OWNER | deleteChild
	takeParent                     = takeRoot | windows.DELETE
	change                         = takeParent | windows.GENERIC_WRITE | windows.FILE_WRITE_DATA |
		windows.FILE_APPEND_DATA
)

// Privileged reports whether this process runs as SYSTEM or an elevated administrator.
func Privileged() bool {
	group, err := windows.CreateWellKnownSid(windows.WinBuiltinAdministratorsSid)
	if err != nil {
		return true
	}
	member, err := windows.Token(0).IsMember(group)
	return member || err != nil
}

// Check makes sure that only administrators and this user can change path, add
// to it, or put something else in its place. It accepts a path that does not
// exist, and anything if the process has no privileges to lose.
func Check(path string) error {
	if !Privileged() {
		return nil
	}
	for _, step := range lineage(path) {
		rights := takeParent
		if step == path {
			rights = change
		}
		if err := checkStep(step, rights); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// lineage lists a path and the folders above it, from the root down.
func lineage(path string) []string {
	if parent := filepath.Dir(path); parent != path {
		return append(lineage(parent), path)
	}
	return []string{path}
}

func checkStep(path string, rights windows.ACCESS_MASK) error {
	if filepath.Dir(path) == path && rights == takeParent {
		rights = takeRoot
	}
	descriptor, err := describe(path)
	if err != nil {
		return err
	}
	return judge(path, descriptor, rights)
}

// open opens a file or folder, and for a link the link itself.
func open(path string, access uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
}

// describe refuses a link, since a user can turn any empty folder that they may write to into one.
func describe(path string) (*windows.SECURITY_DESCRIPTOR, error) {
	handle, err := open(path, windows.READ_CONTROL|windows.FILE_READ_ATTRIBUTES)
	if err != nil {
		return nil, &fs.PathError{Op: "read the access list of", Path: path, Err: err}
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // only closes a handle
	var info struct{ attributes, tag uint32 }
	err = windows.GetFileInformationByHandleEx(handle, windows.FileAttributeTagInfo, (*byte)(unsafe.Pointer(&info)),
		uint32(unsafe.Sizeof(info)))
	if err != nil {
		return nil, &fs.PathError{Op: "read the attributes of", Path: path, Err: err}
	}
	if info.attributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 && info.tag&nameSurrogate != 0 &&
		filepath.Dir(path) != path {
		return nil, fmt.Errorf("%s is a link or junction, which any user may have made; remove it, "+
			"or name the real path", path)
	}
	descriptor, err := windows.GetSecurityInfo(handle, windows.SE_FILE_OBJECT,
		windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return nil, &fs.PathError{Op: "read the access list of", Path: path, Err: err}
	}
	return descriptor, nil
}

// judge returns an error if the owner is untrusted, or if an untrusted user has one of rights.
func judge(path string, descriptor *windows.SECURITY_DESCRIPTOR, rights windows.ACCESS_MASK) error {
	owner, _, err := descriptor.Owner()
	if err != nil || owner == nil {
		return fmt.Errorf("%s has no owner; use an NTFS or ReFS volume", path)
	}
	if !trusted(owner) {
		return fmt.Errorf(`%s belongs to %s, who could take over this host through it; `+
			`remove it, or if you trust it, run: icacls "%[1]s" /setowner *S-1-5-32-544`,
			path, nameOf(owner))
	}
	if rights == 0 {
		return nil
	}
	if user := strangerWith(descriptor, rights); user != "" {
		return fmt.Errorf(`%s can be changed by %s, who could take over this host through it; `+
			`use a place that only administrators can change, or close this one: `+
			`icacls "%[1]s" /inheritance:r /grant:r *S-1-5-18:(OI)(CI)F *S-1-5-32-544:(OI)(CI)F, `+
			`and /remove for any other entry`, path, user)
	}
	return nil
}

// strangerWith names a user who is not trusted and is granted one of rights, if
// there is one. Entries that deny are not counted, which errs towards refusing.
func strangerWith(descriptor *windows.SECURITY_DESCRIPTOR, rights windows.ACCESS_MASK) string {
	const allowedIfCondition = 9
	list, _, err := descriptor.DACL()
	if err != nil || list == nil {
		return "Everyone"
	}
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if windows.GetAce(list, i, &entry) != nil {
			return "an unknown user"
		}
		allows := entry.Header.AceType == windows.ACCESS_ALLOWED_ACE_TYPE || entry.Header.AceType == allowedIfCondition
		// Inheritable entries matter only in a folder whose new files will be trusted.
		applies := entry.Header.AceFlags&windows.INHERIT_ONLY_ACE == 0 || rights&windows.FILE_WRITE_DATA != 0
		if !allows || !applies || entry.Mask&rights == 0 {
			continue
		}
		user := (*windows.SID)(unsafe.Pointer(&entry.SidStart))
		if !trusted(user) && !user.IsWellKnown(windows.WinCreatorOwnerSid) &&
			!user.IsWellKnown(windows.WinCreatorOwnerRightsSid) {
			return nameOf(user)
		}
	}
	return ""
}

func trusted(user *windows.SID) bool {
	if slices.Contains([]string{system, administrators, trustedInstaller}, user.String()) {
		return true
	}
	self, err := windows.GetCurrentProcessToken().GetTokenUser()
	return err == nil && user.Equals(self.User.Sid)
}

func nameOf(user *windows.SID) string {
	if account, _, _, err := user.LookupAccount(""); err == nil {
		return account
	}
	return user.String()
}
