package statedir

import (
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// makePrivate gives the folder an access list of its own, which its files
// inherit. Under ProgramData they would otherwise be readable by every user.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	owner, access := "BA", "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"
	if token := windows.GetCurrentProcessToken(); !token.IsElevated() {
		user, err := token.GetTokenUser()
		if err != nil {
			return err
		}
		owner = user.User.Sid.String()
		access += "(A;OICI;FA;;;" + owner + ")"
	}
	descriptor, err := windows.SecurityDescriptorFromString("O:" + owner + "D:P" + access)
	if err != nil {
		return err
	}
	ownerID, _, err := descriptor.Owner()
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	const parts = windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	if err := windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, parts, ownerID, nil, list, nil); err != nil {
		return fmt.Errorf("restrict access to %s: %w", dir, err)
	}
	return nil
}
