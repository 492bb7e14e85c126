package packages

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// listing is the last reading of the package database.
type listing struct {
	records []record
	// stamp describes the database's files before that reading. It is empty if none was seen.
	stamp string
}

func databaseOf(program string) []string {
	switch program {
	case "apt-get":
		return []string{"/var/lib/dpkg/status", "/var/lib/dpkg/updates/*"}
	case "dnf", "yum":
		// The files that a mere query touches are left out.
		return []string{
			"/var/lib/rpm/Packages*", "/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/rpmdb.sqlite-wal",
			"/usr/lib/sysimage/rpm/rpmdb.sqlite",
		}
	case "apk":
		return []string{"/lib/apk/db/installed"}
	default:
		return []string{"/var/db/pkg/local.sqlite", "/var/db/pkg/local.sqlite-wal"}
	}
}

func (m *Manager) stamp() string {
	var stamp strings.Builder
	for _, pattern := range m.database {
		paths, _ := filepath.Glob(pattern) // The patterns are valid.
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Size() > 0 {
				fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return stamp.String()
}

// records lists the packages, and asks the manager only if its database has
// changed, whoever changed it. The caller must not change the result.
func (m *Manager) records(ctx context.Context) ([]record, error) {
	if m.listing.stamp != "" && m.listing.stamp == m.stamp() {
		return m.listing.records, nil
	}
	return m.readRecords(ctx)
}

func (m *Manager) readRecords(ctx context.Context) ([]record, error) {
	m.listing = listing{}
	stamp := m.stamp()
	records, err := m.backend.records(ctx)
	if err == nil {
		m.listing = listing{records, stamp}
	}
	return records, err
}
