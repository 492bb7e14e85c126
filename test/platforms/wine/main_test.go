//go:build wine && linux

package wine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"brine/test/rig"
)

const oldRelease, newRelease = "1.0.0", "1.0.1"

// bin holds the programs, and driveC is the Linux path of C:\.
var bin, driveC, wineRun string

func TestMain(m *testing.M) {
	status, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func run(m *testing.M) (status int, err error) {
	if bin, err = os.MkdirTemp("", "brine-wine-"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(bin)
	script, err := filepath.Abs("../../beds/wine-run")
	if err != nil {
		return 0, err
	}
	wineRun = filepath.Join(bin, "wine-run")
	if err := os.Symlink(script, wineRun); err != nil {
		return 0, err
	}
	prefix := filepath.Join(bin, "prefix")
	driveC = filepath.Join(prefix, "drive_c")
	// Wine derives access lists from modes.
	syscall.Umask(0o022)
	if err := os.Setenv("WINEPREFIX", prefix); err != nil {
		return 0, err
	}
	stopWine := sync.OnceFunc(func() {
		// Without the link, a test that is still running cannot start Wine again.
		if err := errors.Join(os.Remove(wineRun), command(nil, script, "--down")); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	})
	defer stopWine()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-interrupts
		stopWine()
		_ = os.RemoveAll(bin)
		os.Exit(130)
	}()

	booted := make(chan error, 1)
	go func() { booted <- command(nil, wineRun, "cmd", "/c", "ver") }()
	err = build()
	if bootErr := <-booted; err != nil || bootErr != nil {
		return 0, errors.Join(err, bootErr)
	}
	return m.Run(), nil
}

func build() error {
	forWindows := func(name, release, source string) error {
		return command([]string{"GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0"},
			"go", "build", "-ldflags", "-s -w -X brine/internal/version.Release="+release, "-o", filepath.Join(bin, name), source)
	}
	return errors.Join(
		rig.Build(bin+"/", oldRelease, "brine/cmd/master", "brine/cmd/ctl"),
		forWindows("minion.exe", oldRelease, "brine/cmd/minion"),
		forWindows("ctl.exe", oldRelease, "brine/cmd/ctl"),
		forWindows("newer.exe", newRelease, "brine/cmd/minion"),
		forWindows("actor.exe", newRelease, "./testdata/actor"),
	)
}

func command(environment []string, argv ...string) error {
	process := exec.Command(argv[0], argv[1:]...)
	process.Env = append(os.Environ(), environment...)
	if printed, err := process.CombinedOutput(); err != nil {
		return fmt.Errorf("%q: %w\n%s", argv, err, printed)
	}
	return nil
}
