package statedir

import "brine/internal/platform/winacl"

// makePrivate gives the folder an access list of its own, which its files
// inherit. Under ProgramData they would otherwise be readable by every user.
func makePrivate(dir string) error {
	if err := winacl.MakePrivate(dir); err != nil {
		return err
	}
	return winacl.CheckEntries(dir)
}
