package winacl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	system         = "S-1-5-18"
	administrators = "S-1-5-32-544"
	anyRight       = ^windows.ACCESS_MASK(0)
)

// MakePrivate gives a folder, which it creates if need be, to SYSTEM and
// administrators alone, and to this user if the process is not privileged. What
// is in it inherits that. It refuses a folder that another user made or can swap.
func MakePrivate(dir string) error {
	descriptor, err := privateDescriptor()
	if err != nil {
		return err
	}
	for _, step := range lineage(dir) {
		err := create(step, descriptor)
		if err == nil && step != dir && Privileged() {
			err = checkStep(step, takeParent)
		}
		if err != nil {
			return err
		}
	}
	return Restrict(dir)
}

// create makes a folder that is private from its first instant, unless something has its name.
func create(dir string, descriptor *windows.SECURITY_DESCRIPTOR) error {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.CreateDirectory(name, &windows.SecurityAttributes{
			Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{})), SecurityDescriptor: descriptor,
		})
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return &fs.PathError{Op: "mkdir", Path: dir, Err: err}
	}
	return nil
}

// Restrict is MakePrivate for one file or folder that exists.
func Restrict(path string) error {
	before, err := describe(path)
	if err != nil {
		return err
	}
	// Taking over what another user made would make it look trustworthy.
	if err := judge(path, before, 0); err != nil {
		return err
	}
	descriptor, err := privateDescriptor()
	if err != nil {
		return err
	}
	owner, _, err := descriptor.Owner()
	if err != nil {
		return err
	}
	// Setting an access list visits everything below the folder, so a correct list is left alone.
	oldOwner, _, _ := before.Owner()
	if control, _, _ := before.Control(); control&windows.SE_DACL_PROTECTED != 0 && oldOwner.Equals(owner) &&
		strangerWith(before, anyRight) == "" {
		return nil
	}
	if err := apply(path, owner, descriptor); err != nil {
		return fmt.Errorf("restrict access to %s: %w", path, err)
	}
	// Until this moment a user could have made a link of it.
	_, err = describe(path)
	return err
}

func apply(path string, owner *windows.SID, descriptor *windows.SECURITY_DESCRIPTOR) error {
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	const parts = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	// This propagates the access list to the folder's contents.
	if err := windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, parts|windows.OWNER_SECURITY_INFORMATION,
		owner, nil, list, nil); err != nil {
		return err
	}
	// Under Wine it also mixes the parent's list in, which this call does not.
	handle, err := open(path, windows.READ_CONTROL|windows.WRITE_DAC)
	if err != nil {
		return err
	}
	return errors.Join(windows.SetKernelObjectSecurity(handle, parts, descriptor), windows.CloseHandle(handle))
}

// CheckEntries is Check for what is in a folder, which may be from before the folder was closed.
func CheckEntries(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil || !Privileged() {
		return err
	}
	for _, entry := range entries {
		if err := checkStep(filepath.Join(dir, entry.Name()), change); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func privateDescriptor() (*windows.SECURITY_DESCRIPTOR, error) {
	owner, access := "BA", "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"
	if !Privileged() {
		self, err := windows.GetCurrentProcessToken().GetTokenUser()
		if err != nil {
			return nil, err
		}
		owner = self.User.Sid.String()
		access += "(A;OICI;FA;;;" + owner + ")"
	}
	return windows.SecurityDescriptorFromString("O:" + owner + "D:P" + access)
}
