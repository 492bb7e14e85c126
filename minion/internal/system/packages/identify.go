package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/minion/internal/system/tool"
)

// provider is a backend whose packages can provide virtual names.
type provider interface {
	// providers returns the installed packages that provide each name.
	providers(ctx context.Context, names []string) (map[string][]string, error)
}

// Providers returns the installed packages that provide each virtual name.
// The name of a real package is not virtual, even if another provides it too.
func (m *Manager) Providers(ctx context.Context, names []string, options Options) (map[string][]string, error) {
	backend, can := m.backend.(provider)
	if err := CheckNames(names...); err != nil || !can || len(names) == 0 {
		return nil, err
	}
	providers, err := backend.providers(ctx, names)
	if err != nil || len(providers) == 0 {
		return nil, err
	}
	options.Refresh = false
	provided := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return providers[name] == nil })
	candidates, err := m.Candidates(ctx, provided, options)
	for name, candidate := range candidates {
		if candidate != "" {
			delete(providers, name)
		}
	}
	return providers, err
}

func (a apt) providers(ctx context.Context, names []string) (map[string][]string, error) {
	output, err := tool.Query(ctx, a.tree, "dpkg-query", "--show",
		`--showformat=${db:Status-Status} ${Package}:${Architecture} ${Provides}\n`)
	providers := map[string][]string{}
	for line := range strings.Lines(output) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if len(fields) < 3 || fields[0] != "installed" {
			continue
		}
		for item := range strings.SplitSeq(fields[2], ", ") {
			if name, _, _ := strings.Cut(item, " "); slices.Contains(names, name) {
				providers[name] = append(providers[name], a.key(fields[1]))
			}
		}
	}
	return providers, err
}

func (d dnf) providers(ctx context.Context, names []string) (map[string][]string, error) {
	providers := map[string][]string{}
	for _, name := range names {
		output, err := tool.Query(ctx, d.tree, "rpm", "-q", rpmRecordFormat, "--whatprovides", name)
		if tool.ExitStatus(err) == 1 {
			continue
		} else if err != nil {
			return nil, err
		}
		providers[name] = slices.Compact(namesOf(d.parseRecords(output)))
	}
	return providers, nil
}

func (k apk) providers(ctx context.Context, names []string) (map[string][]string, error) {
	providers := map[string][]string{}
	for _, name := range names {
		output, err := k.read(ctx, Options{}, "info", "-e", k.key(name))
		if tool.ExitStatus(err) == 1 {
			continue
		} else if err != nil {
			return nil, err
		}
		providers[name] = strings.Fields(output)
	}
	return providers, nil
}

// Identify returns the key and version of the package in a file, whose path is
// absolute. Both are empty with apk, which has no such query.
func (m *Manager) Identify(ctx context.Context, path string) (name, version string, err error) {
	var output string
	var records []record
	switch backend := m.backend.(type) {
	case apt:
		output, err = tool.Query(ctx, backend.tree, "dpkg-deb", "--show",
			`--showformat=${Package}:${Architecture} ${Version} installed\n`, path)
		records = backend.parseRecords(output)
	case dnf:
		output, err = tool.Query(ctx, backend.tree, "rpm", "-qp", "--nosignature", "--nomanifest", rpmRecordFormat,
			path)
		records = backend.parseRecords(output)
	case freeBSD:
		output, err = backend.read(ctx, Options{}, "query", "-F", path, "%n %v")
		records = parseFreeBSDRecords(output)
	default:
		return "", "", nil
	}
	if err != nil {
		return "", "", err
	}
	if len(records) != 1 {
		return "", "", fmt.Errorf("it holds no package that %s can install", m.program)
	}
	return records[0].name, records[0].version, nil
}

// Extension returns the extension that a package file must have for this manager.
func (m *Manager) Extension() string {
	switch m.backend.(type) {
	case apt:
		return ".deb"
	case dnf:
		return ".rpm"
	}
	return "." + m.program
}
