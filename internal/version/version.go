// Package version says which build this is.
package version

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/semver"

	"brine/proto"
)

// Release is set by the linker in a release build.
var Release = "0.1.0-dev"

// Compare orders two releases. One that is not a version is the older.
func Compare(a, b string) int { return semver.Compare("v"+a, "v"+b) }

// Report describes the build in full, for a bug report.
func Report(program string) string {
	var report strings.Builder
	fmt.Fprintf(&report, "Brine %s: %s\nProtocol: %d\nGo: %s\nPlatform: %s/%s\n",
		program, Release, proto.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	if build, ok := debug.ReadBuildInfo(); ok {
		report.WriteString("Dependencies:\n")
		for _, module := range build.Deps {
			fmt.Fprintf(&report, "    %s: %s\n", module.Path, module.Version)
		}
	}
	return report.String()
}
