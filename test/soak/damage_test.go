//go:build unix

package soak

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func damages() map[string]func(whole []byte) []byte {
	header := 2 * os.Getpagesize()
	garbage := func(size int) []byte { return bytes.Repeat([]byte("garbage!"), size/8) }
	return map[string]func([]byte) []byte{
		"emptied":            func([]byte) []byte { return nil },
		"garbage":            func(whole []byte) []byte { return garbage(len(whole)) },
		"cut in its header":  func(whole []byte) []byte { return whole[:100] },
		"cut after a header": func(whole []byte) []byte { return whole[:header] },
		"garbage in its body": func(whole []byte) []byte {
			return slices.Concat(whole[:header], garbage(len(whole)-header))
		},
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestADamagedStoreIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin, "auto_accept: true")
	fleet.Master.Start()
	fleet.Enrol(newMinion(fleet, "web1"))
	jid := fleet.Async("web1", "test.ping")
	fleet.AwaitState(jid, "web1", jobs.Succeeded)
	fleet.Master.Stop()
	path := fleet.Master.State("store.db")
	whole := readFile(t, path)
	for name, damage := range damages() {
		rig.WriteFile(t, path, string(damage(whole)))
		result := rig.Run(t, fleet.Program("master"), "-c", fleet.Master.Dir)
		if result.Status != 1 || !strings.Contains(result.Stderr, path+" is damaged") || !strings.Contains(result.Stderr, "Restore it") {
			t.Errorf("%s: the master exited with %d: %.1000s", name, result.Status, result.Stderr)
		}
		if !bytes.Equal(readFile(t, path), damage(whole)) {
			t.Errorf("%s: the master changed the file", name)
		}
	}
	rig.WriteFile(t, path, string(whole))
	fleet.Master.Start()
	fleet.AwaitState(jid, "web1", jobs.Succeeded)
}

func TestADamagedJournalIsSetAsideAndItsJobsAreLost(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin, "auto_accept: true")
	minion, client := newMinion(fleet, "web1"), fleet.Client()
	fleet.Master.Start()
	fleet.Enrol(minion)
	path := minion.State("journal.db")
	for name, damage := range damages() {
		mark := strings.ReplaceAll(name, " ", "-")
		jid := mustSubmit(t, client, patient(marking("web1", mark, whileMinionLives)))
		awaitMark(t, minion, mark)
		minion.Kill()
		// The next process would take over a job whose command it found, with or without the journal.
		if err := os.RemoveAll(minion.State("processes")); err != nil {
			t.Fatal(err)
		}
		damaged := damage(readFile(t, path))
		rig.WriteFile(t, path, string(damaged))
		minion.Start()
		fleet.AwaitState(string(jid), "web1", jobs.Lost)
		if !bytes.Equal(readFile(t, path+".damaged"), damaged) {
			t.Errorf("%s: the file was not kept", name)
		}
	}
	if reports := strings.Count(minion.Log(), path+" is damaged"); reports != len(damages()) {
		t.Errorf("the log names the file %d times", reports)
	}
	wantEachRanOnce(t, minion)
}
