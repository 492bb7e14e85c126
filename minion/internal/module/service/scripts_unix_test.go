//go:build unix

package service

import (
	"os"
	"path/filepath"
	"testing"

	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/services"
)

func (h host) write(path, content string) {
	h.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		h.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		h.Fatal(err)
	}
}

// talker is an installed testdata/talker, by the folder of its state.
type talker string

func (t talker) file(name string) string { return filepath.Join(string(t), name) }

func (h host) installTalker(etc, name string) talker {
	h.Helper()
	script, err := os.ReadFile("testdata/talker")
	if err != nil {
		h.Fatal(err)
	}
	h.write(filepath.Join(etc, "init.d", name), string(script))
	installed := talker(filepath.Join(etc, "init.d", ".talker"))
	h.Cleanup(func() {
		if os.Remove(installed.file("running")) == nil {
			moduletest.Await(h.T, "the daemon to end", func() bool { return !exists(installed.file("pid")) })
		}
	})
	return installed
}

func (h host) exerciseTalker(installed talker) {
	h.Helper()
	h.exercise("talker")
	h.exerciseMissing()

	h.expect("start talker", "True")
	h.write(installed.file("ask"), "")
	moduletest.Await(h.T, "the daemon to write after its job", func() bool { return exists(installed.file("answered")) })
	h.expect("reload talker", "True")
	if !exists(installed.file("reloaded")) {
		h.Error("the script was not told to reload")
	}
	h.expect("status t[!x]lk*", "{'talker': True}")
	h.expectError("status t[a", "is not a glob")
	h.expect("stop talker", "True")

	h.write(installed.file("slow"), "")
	h.expectError("start talker timeout=0.2", "timed out")
	h.write(installed.file("broken"), "")
	h.expectError("start talker", "exited with status 1: talker: port 80 is taken")
	h.expectError("restart talker", "port 80 is taken")
}

// standIn returns a host whose tools are the scripts in a folder of testdata, and its etc.
func standIn(t *testing.T, name string) (host, string) {
	etc := t.TempDir()
	programs, err := filepath.Abs(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("ETC", etc)
	t.Setenv("PATH", programs+":"+os.Getenv("PATH"))
	return host{t, system{detect: func(tree *proc.Tree, scope services.Scope) (services.Manager, error) {
		if name == "freebsd" {
			return services.RCD(tree, scope.Jail), nil
		}
		return services.SysVInit(tree, etc), nil
	}}}, etc
}

func TestFreeBSDScriptWhoseDaemonKeepsThePipe(t *testing.T) {
	h, etc := standIn(t, "freebsd")
	h.exerciseTalker(h.installTalker(etc, "talker"))
}

func TestFreeBSDSaysWhenRcConfIsOverridden(t *testing.T) {
	h, etc := standIn(t, "freebsd")
	h.installTalker(etc, "talker")
	h.write(filepath.Join(etc, "rc.conf.d", "talker"), "chat_enable=NO\n")
	h.expectError("enable talker", "another file overrides it")
}

func TestFreeBSDJailsHaveTheirOwnServices(t *testing.T) {
	h, etc := standIn(t, "freebsd")
	h.installTalker(etc, "outer")
	h.installTalker(filepath.Join(etc, "jails", "web"), "brine_minion")
	h.expect("get_all jail=web", "['brine_minion']")
	h.expect("enable brine_minion jail=web", "True")
	h.expect("enabled outer", "False")
	h.asDaemon().expect("restart brine_minion jail=web", "True")
	h.expect("status brine_minion jail=web", "True")
}

func TestRedHatScriptWhoseDaemonKeepsThePipe(t *testing.T) {
	h, etc := standIn(t, "redhat")
	installed := h.installTalker(etc, "talker")
	h.expectError("enabled talker", "what starts at boot")
	h.write(filepath.Join(etc, "rc3.d", "S50nottalker"), "")
	h.write(filepath.Join(etc, "init.d", "functions"), "")
	h.expect("get_all", "['talker']")
	h.exerciseTalker(installed)
}

func TestSigLooksForAProcess(t *testing.T) {
	if _, err := proc.LookPath("pgrep"); err != nil {
		t.Skip(err)
	}
	h, etc := standIn(t, "redhat")
	h.installTalker(etc, "talker")
	h.expect("status other "+etc, "False")
	h.expect("start talker", "True")
	h.expect("status other "+etc, "True")
	h.expectError("status other (", "cannot look for sig")
}

func TestOwnStopScriptOutlivesTheJob(t *testing.T) {
	if exists("/run/brine-minion.pid") || exists("/var/run/brine-minion.pid") {
		t.Skip("a real minion has the name")
	}
	for _, system := range []string{"freebsd", "redhat"} {
		h, etc := standIn(t, system)
		// Like the real script, it ends only after the job has.
		h.write(filepath.Join(etc, "init.d", "brine-minion"), `#!/bin/sh
			[ $1 = stop ] || exit 0
			until [ -e "$ETC/job-ended" ] || [ ! -d "$ETC" ]; do sleep 0.02; done; : >"$ETC/stopped"`)
		h.asDaemon().expect("restart brine-minion", "'restarted'")
		h.asDaemon().expect("stop brine-minion", "True")
		h.write(filepath.Join(etc, "job-ended"), "")
		moduletest.Await(h.T, "the script to finish", func() bool { return exists(filepath.Join(etc, "stopped")) })
	}
}
