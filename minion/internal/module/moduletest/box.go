package moduletest

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"brine/minion/internal/module"
)

// InBox is New for a test with the build tag box, which changes the real host. It skips the test anywhere else.
func InBox(t *testing.T, modules ...module.Module) *Bed {
	if os.Getenv("BRINE_IN_BOX") != "1" {
		t.Skip("this changes the host; run it with test/beds/run-package-tests")
	}
	return New(t, modules...)
}

// Sh runs a shell script in the bed's folder, and returns what it printed. The script must succeed.
func (b *Bed) Sh(script string) string {
	b.T.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = b.Dir
	output, err := command.CombinedOutput()
	if err != nil {
		b.T.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Prints checks what a shell script prints.
func (b *Bed) Prints(script, want string) {
	b.T.Helper()
	if got := b.Sh(script); got != want {
		b.T.Errorf("%s:\n got %s\nwant %s", script, got, want)
	}
}
