package rig

import (
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
)

// Build compiles packages to output, a file or a folder, with the race detector
// if this process has it. release, unless empty, becomes their version.
func Build(output, release string, packages ...string) error {
	// Without symbols, linking takes half the time.
	linkerFlags := "-s -w"
	if release != "" {
		linkerFlags += " -X brine/internal/version.Release=" + release
	}
	args := []string{"build", "-ldflags", linkerFlags, "-o", output}
	if RaceDetector() {
		args = append(args, "-race")
	}
	if printed, err := exec.Command("go", append(args, packages...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, printed)
	}
	return nil
}

// RaceDetector reports whether this process, and so what Build makes, has it.
func RaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// builtVariable names a folder with the programs, which `make test` builds once for all packages.
const builtVariable = "BRINE_TEST_BIN"

// Main is the body of a TestMain: it builds the programs into a temporary
// folder, which it names in bin, and returns the exit status of run.
func Main(bin *string, run func() int) int {
	dir, err := os.MkdirTemp("", "brine-bin-")
	if err == nil {
		defer os.RemoveAll(dir)
		if built := os.Getenv(builtVariable); built != "" {
			// A copy, since some tests add to the folder.
			err = os.CopyFS(dir, os.DirFS(built))
		} else {
			err = Build(dir+string(os.PathSeparator), "", "brine/cmd/...")
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	*bin = dir
	return run()
}
