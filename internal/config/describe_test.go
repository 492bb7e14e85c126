package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestEveryKeyIsDescribed(t *testing.T) {
	for _, daemon := range []Description{DescribeMaster(), DescribeMinion()} {
		seen := map[string]bool{}
		for _, section := range daemon.Sections {
			for _, key := range section.Keys {
				switch {
				case key.Help == "" || key.Takes == "":
					t.Errorf("the %s's key %s needs Help and a type", daemon.Name, key.Name)
				case (key.Default == "") == (key.Example == ""):
					t.Errorf("the %s's key %s needs either a Default or an Example", daemon.Name, key.Name)
				case seen[key.Name]:
					t.Errorf("the %s has the key %s twice", daemon.Name, key.Name)
				}
				seen[key.Name] = true
			}
		}
	}
}

func (s *States) forgetWritten() { s.written = nil }

// loadText loads a daemon's main file with this content.
func loadText[T any](t *testing.T, load func(string) (T, []Warning, error), dir, daemon, content string) *T {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, daemon), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	loaded := mustLoad(t, load, dir)
	any(&loaded).(interface{ forgetWritten() }).forgetWritten()
	return &loaded
}

func checkDefaults[T any](t *testing.T, daemon string, keys []key, load func(string) (T, []Warning, error)) {
	dir := t.TempDir()
	want := *loadText(t, load, dir, daemon, "")
	for _, row := range keys {
		if row.Default != "" {
			t.Run(row.Name, func(t *testing.T) {
				equal(t, *loadText(t, load, dir, daemon, row.Name+": "+row.Default), want)
			})
		}
	}
}

func TestWritingADefaultChangesNothing(t *testing.T) {
	checkDefaults(t, "master", new(Master).keys(), LoadMaster)
	checkDefaults(t, "minion", new(Minion).keys(), LoadMinion)
}

func TestChangesThatNeedARestartAreNamed(t *testing.T) {
	changed := func(differs map[string]bool) []string {
		maps.DeleteFunc(differs, func(_ string, differs bool) bool { return !differs })
		return slices.Sorted(maps.Keys(differs))
	}
	dir := t.TempDir()
	master := loadText(t, LoadMaster, dir, "master", "publish_port: 1")
	nextMaster := loadText(t, LoadMaster, dir, "master",
		"{publish_port: 1, ret_port: 2, timeout: 9, api: {listen: ':80'}}")
	equal(t, changed(master.NeedRestart(nextMaster)), []string{"api: listen", "ret_port"})

	minion := loadText(t, LoadMinion, dir, "minion", "master: [a, b]")
	nextMinion := loadText(t, LoadMinion, dir, "minion", "{master: [a, b], kill_grace: 1, restart_wait: 1}")
	equal(t, changed(minion.NeedRestart(nextMinion)), []string{"kill_grace"})
}
