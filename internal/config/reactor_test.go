package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReactorSettingsAreChecked(t *testing.T) {
	for text, want := range map[string]string{
		"reactor: [{a: [x.sls]}]":                      `rule for "a" has no role`,
		"reactor: [{a: [x.sls]}]\nreactor_role: admin": "[] <nil>",
		"reactor: [{a: {sls: x.sls, role: viewer}}]":   "[] <nil>",
		"reactor: [{a: {sls: x.sls, role: ghost}}]":    `the role "ghost", which is not in roles`,
		"reactor: [{a: {role: viewer}}]":               "needs sls",
		"reactor_role: ghost":                          "not in roles",
		"reactor: {a: [x.sls]}":                        "a list of tags",
		"reactor: [{a: ['salt://../x.sls']}]":          "no file under file_roots",
		"reactor: [{a: ['https://localhost/x.sls']}]":  "a file on the master",
		"reactor: [{a: ['x[.sls']}]":                   "not a valid glob",

		"reactor: [{a: {sls: x.sls, role: viewer}}, {b: x.sls}]": `rule for "b" has no role`,

		"reactor_role: viewer\nreactor: [{minion_start: x.sls}]":         "use 'salt/minion/*/start'",
		"reactor_role: viewer\nreactor: [{'salt/beacon/*/load': x.sls}]": "no such events",
		"reactor_role: viewer\nreactor: [{a: y.sls}]":                    `y.sls", which does not exist`,

		"reactor_role: admin\nreactor: [{salt/auth: 'y*.sls'}, {'salt/*/x': 'salt://y.sls'}]": "[] <nil>",
	} {
		dir := t.TempDir()
		for name, content := range map[string]string{"master": text, "x.sls": ""} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		_, warnings, err := LoadMaster(dir)
		if got := fmt.Sprint(warnings, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
