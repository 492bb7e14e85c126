package config

import (
	"strings"

	"brine/internal/platform/winacl"
)

// prepareDir makes the default folders private before anything in them is read:
// any user may add to ProgramData, and read what is there.
func prepareDir(dir string) error {
	if systemDir, root := defaultFolders("windows", 0); strings.EqualFold(dir, systemDir) && winacl.Privileged() {
		if err := winacl.MakePrivate(root); err != nil {
			return err
		}
		return winacl.MakePrivate(dir)
	}
	return CheckTrusted(dir)
}

// CheckTrusted refuses a path through which an ordinary user could configure a privileged process.
func CheckTrusted(path string) error { return winacl.Check(path) }
