package pip

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"brine/minion/internal/system/tool"
)

// describePython prints what kind of Python it is, and whether it sees the system's packages. A patch release is
// the same kind, as it comes with the system's upgrades. Python 2 can run this too.
const describePython = `
import platform, site, sys
shared = getattr(sys, "base_prefix", sys.prefix) in getattr(site, "PREFIXES", [sys.prefix])
print("%s %d.%d,%s" % (platform.python_implementation(), sys.version_info[0], sys.version_info[1], shared))`

func describe(ctx context.Context, python tool.Tool, program string) (kind string, shared bool, err error) {
	python.Argv, python.Dir = []string{program}, "/"
	output, err := python.Output(ctx, "-B", "-c", describePython)
	kind, sees, _ := strings.Cut(strings.TrimSpace(output), ",")
	return kind, sees == "True", err
}

// CheckExisting returns an error if the existing environment has another Python or SystemSitePackages than v asks for.
// base gives the user and variables to run Python with.
func (v Virtualenv) CheckExisting(ctx context.Context, base tool.Tool) error {
	if v.Python == "" && v.SystemSitePackages == nil {
		return nil
	}
	kind, shared, err := describe(ctx, base, pythonIn(v.Folder))
	if err != nil {
		return fmt.Errorf("the virtualenv's Python does not run: %w", err)
	}
	// Python 2 does not report whether it sees the system's packages.
	if v.SystemSitePackages != nil && shared != *v.SystemSitePackages && !strings.Contains(kind, " 2.") {
		return fmt.Errorf("the virtualenv was made with system_site_packages: %t", shared)
	}
	if v.Python == "" {
		return nil
	}
	wanted, _, err := describe(ctx, base, v.Python)
	if err != nil {
		// It is not installed, or is a bare version, which virtualenv also takes.
		wanted = kind
		if version := strings.TrimPrefix(filepath.Base(v.Python), "python"); isVersion(version) {
			name, have, _ := strings.Cut(kind, " ")
			if !strings.HasPrefix(have+".", version+".") && !strings.HasPrefix(version, have+".") {
				wanted = name + " " + version
			}
		}
	}
	if wanted != kind {
		return fmt.Errorf("the virtualenv has %s, but python asks for %s", kind, wanted)
	}
	return nil
}

func isVersion(text string) bool {
	return strings.Contains(text, ".") && strings.Trim(text, "0123456789.") == ""
}
