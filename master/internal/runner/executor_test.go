package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"brine/internal/api"
	"brine/internal/config"
	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/operator"
)

// panicking returns a list with one function, which panics.
func panicking(name string) func() Modules {
	return func() Modules {
		return Modules{{Functions: Functions{function.Define(
			function.Spec{Name: name, Help: "Panic.", Traits: function.ReadOnly},
			func(context.Context, *Host, *function.NoArgs) (value.Value, error) { panic("hunter2") },
		)}}}
	}
}

func TestAPanicBecomesAnErrorAndItsValueIsNotShown(t *testing.T) {
	var log strings.Builder
	e := New(Config{Calls: &operator.Service{Log: zerolog.New(&log)}, Runners: panicking("test.panic")})
	c, err := e.bind(Request{Kind: Runner, Call: jobs.Call{Function: "test.panic"}})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(e.invokeGuarded(t.Context(), c).Err)
	if !strings.Contains(got, "a fault in Brine") || !strings.Contains(log.String(), "a runner panicked") ||
		strings.Contains(got+log.String(), "hunter2") {
		t.Errorf("the error is %q, and the log has %s", got, &log)
	}
}

func TestAWheelFunctionCalledAsARunnerSaysWhatToUse(t *testing.T) {
	e := New(Config{Runners: panicking("test.panic"), Wheel: panicking("key.list_all")})
	got := fmt.Sprint(e.Check(Request{Kind: Runner, Call: jobs.Call{Function: "key.list_all"}}))
	if !strings.Contains(got, "is a wheel function") || !strings.Contains(got, "`ctl key`") {
		t.Error(got)
	}
}

func newGate(t *testing.T) *gate.Gate {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "master"), []byte("root_dir: ."), 0o600); err != nil {
		t.Fatal(err)
	}
	settings, _, err := config.LoadMaster(dir)
	if err != nil {
		t.Fatal(err)
	}
	access := gate.New(nil, nil)
	if _, err := access.Configure(&settings); err != nil {
		t.Fatal(err)
	}
	return access
}

func TestRunningJobsAreLimitedForEachAccountAndInAll(t *testing.T) {
	access, started := newGate(t), 0
	var running runningJobs
	// start tries one job more than an account may have, and checks how many start.
	start := func(account, role string, want int) {
		t.Helper()
		before := started
		for range maxRunningPerAccount + 1 {
			err := running.add(jobs.ID(fmt.Sprint(started)), access.Automation(account, role), func(error) {})
			if err == nil {
				started++
			} else if operator.Classify(err).Code != api.CodeTooMany {
				t.Fatal(err)
			}
		}
		if got := started - before; got != want {
			t.Fatalf("%s started %d jobs, and not %d", account, got, want)
		}
	}
	for i := range maxRunning / maxRunningPerAccount {
		start(fmt.Sprint("user", i), config.ViewerRole, maxRunningPerAccount)
	}
	start("late", config.ViewerRole, 0)
	running.remove("0")
	start("late", config.ViewerRole, 1)
	start("root", config.AdminRole, maxRunningPerAccount)
}
