package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/value"
)

func TestTheStoresPasswordIsNeverShown(t *testing.T) {
	for setting, valid := range map[string]bool{
		"postgres://brine:hunter2@db1:5432,db2/brine?sslmode=verify-full": true,
		"postgresql:///brine?host=/run/postgresql&password=hunter2":       true,
		"postgres://brine:1/hunter2@db/brine":                             false,
		"postgres://brine:a@hunter2@db/brine":                             false,
		"postgres://brine:%hunter2@db/brine":                              false,
		"postgres://brine:1?hunter2@db/brine":                             false,
		"mysql://brine:hunter2@db/brine":                                  false,
		"password=hunter2":                                                false,
		"[hunter2]":                                                       false,
		"postgres":                                                        false,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "master"), []byte("store: "+setting+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		master, _, err := LoadMaster(dir)
		switch {
		case (err == nil) != valid, valid && master.Store != setting, !valid && strings.Contains(err.Error(), "hunter2"):
			t.Errorf("%s gives %q: %v", setting, master.Store, err)
		case valid && strings.Contains(value.Str(master.Opts())+value.Str(master.RunOpts()), "hunter2"):
			t.Errorf("templates can read %s", setting)
		}
	}
}
