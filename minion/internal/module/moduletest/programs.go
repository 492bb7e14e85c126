package moduletest

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"brine/minion/internal/proc"
)

// Main is the TestMain of a package whose tests start programs as another user, which takes a helper process.
func Main(m *testing.M) {
	if code, handled := proc.RunHelper(os.Args[1:]); handled {
		os.Exit(code)
	}
	os.Exit(m.Run())
}

// Need skips a test unless the programs are installed.
func Need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := proc.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
}

// Self returns the name of the user who runs the test.
func Self(t *testing.T) string {
	self, err := user.Current()
	if err != nil {
		t.Skip(err)
	}
	return self.Username
}

// Nobody returns the id of the user nobody, and lets it enter the bed's folder. It skips a test that is not root's.
func (b *Bed) Nobody() (uid int) {
	nobody, err := user.Lookup("nobody")
	if err != nil || os.Geteuid() != 0 {
		b.T.Skip("this needs root, and the user nobody")
	}
	uid, err = strconv.Atoi(nobody.Uid)
	Must(b.T, err)
	Must(b.T, os.Chmod(filepath.Dir(b.Dir), 0o755))
	return uid
}

// StandIn puts shell scripts first on the PATH, which then has only /usr/bin and /bin besides.
// They run in the bed's folder, and their function `log` notes the command line for Ran.
func (b *Bed) StandIn(script string, programs ...string) {
	b.T.Helper()
	for _, program := range programs {
		b.Write("bin/"+program, "#!/bin/sh\ncd '"+b.Dir+"'\nline=\""+program+" $*\"\n"+
			"log() { printf '%s\\n' \"$line\" >>log; }\n"+script+"\n")
		Must(b.T, os.Chmod(b.At("bin/"+program), 0o755))
	}
	b.T.Setenv("PATH", b.At("bin")+":/usr/bin:/bin")
}

// Ran checks the command lines that were logged since the last check.
func (b *Bed) Ran(want ...string) {
	b.T.Helper()
	log, _ := os.ReadFile(b.At("log"))
	if got, wanted := strings.TrimSpace(string(log)), b.Expand(strings.Join(want, "\n")); got != wanted {
		b.T.Errorf("ran:\n%s\nwant:\n%s", got, wanted)
	}
	b.Write("log", "")
}
