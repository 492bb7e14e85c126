package service

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
)

// patience bounds a wait for something that should happen at once.
const patience = 20 * time.Second

// host calls functions as jobs do, one tree for each.
type host struct {
	*testing.T
	module
}

func (h host) try(function string, words ...string) (value.Value, error) {
	functions := h.functions()
	found := functions[slices.IndexFunc(functions, func(f registry.Function) bool { return f.Name == "service."+function })]
	args, err := found.Bind(words)
	if err != nil {
		return nil, err
	}
	tree := proc.NewRunner(proc.Options{KillGrace: 100 * time.Millisecond}).NewTree(h.Name())
	defer tree.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	defer cancel()
	return found.Run(ctx, &registry.Call{Args: args, Tree: tree})
}

// expect runs a function and its words, and compares the result as Python prints it.
func (h host) expect(line, want string) {
	h.Helper()
	words := strings.Fields(line)
	if got, err := h.try(words[0], words[1:]...); err != nil {
		h.Fatalf("%s: %v", line, err)
	} else if value.Repr(got) != want {
		h.Fatalf("%s: got %s, want %s", line, value.Repr(got), want)
	}
}

func (h host) expectError(line, want string) {
	h.Helper()
	words := strings.Fields(line)
	if got, err := h.try(words[0], words[1:]...); err == nil || !strings.Contains(err.Error(), want) {
		h.Fatalf("%s: got %v and the error %v, want an error with %q", line, got, err, want)
	}
}

// asDaemon returns a host whose restart of itself answers 'restarted'.
func (h host) asDaemon() host {
	h.RestartSelf = func(context.Context, *registry.Call) (value.Value, error) { return value.Text("restarted"), nil }
	return h
}

// exercise takes a service through what every manager can do, and leaves it stopped and disabled.
func (h host) exercise(name string) {
	h.Helper()
	for _, step := range [][2]string{
		{"available", "True"}, {"missing", "False"},
		{"enable", "True"}, {"enable", "True"}, {"enabled", "True"}, {"disabled", "False"},
		{"stop", "True"}, {"stop", "True"}, {"status", "False"},
		{"start", "True"}, {"start", "True"}, {"status", "True"},
		{"restart", "True"}, {"status", "True"},
		{"stop", "True"}, {"status", "False"},
		{"restart", "True"}, {"status", "True"}, {"stop", "True"},
		{"disable", "True"}, {"disable", "True"}, {"enabled", "False"}, {"disabled", "True"},
	} {
		h.expect(step[0]+" "+name, step[1])
	}
	if all, err := h.try("get_all"); err != nil || !strings.Contains(value.Repr(all), "'"+name+"'") {
		h.Fatalf("get_all lacks %s: %v, %v", name, all, err)
	}
}

func (h host) exerciseMissing() {
	h.Helper()
	for function, want := range map[string]string{"available": "False", "missing": "True", "status": "False", "enabled": "False", "disabled": "True"} {
		h.expect(function+" no-such", want)
	}
	for _, function := range []string{"start", "stop", "restart", "enable", "disable"} {
		h.expectError(function+" no-such", `there is no service "no-such"`)
	}
}

func (h host) await(what string, condition func() bool) {
	h.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("waited in vain for %s", what)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func withoutManager(t *testing.T) host {
	return host{t, module{detect: func(*proc.Tree, Scope) (Manager, error) { return nil, ErrNoManager }}}
}

func TestBadNamesNeverReachAManager(t *testing.T) {
	h := withoutManager(t)
	for name, want := range map[string]string{
		"": "is empty", "--all": "starts with a dash", "../../bin/sh": "is a path", "..": "is a path",
		"a\nb": "control character", strings.Repeat("a", maxNameLength+1): "longer than",
	} {
		for _, function := range strings.Fields("start stop restart reload status enable disable enabled disabled available missing") {
			if _, err := h.try(function, name); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s %q: got %v, want %q", function, name, err, want)
			}
		}
	}
	// systemctl would expand it.
	h.expectError("stop *", "has a wildcard")
}

func TestBadOptionsAreRefused(t *testing.T) {
	h := withoutManager(t)
	h.expectError("start a timeout=-1", "timeout must be from 0")
	h.expectError("start a timeout=86401", "timeout must be from 0")
	h.expectError("enable a start_type=soon", "must be auto, manual or disabled")
	for _, scope := range []Scope{{Root: "relative"}, {Jail: "-v"}} {
		if scope.check(true, true) == nil {
			t.Errorf("%+v was accepted", scope)
		}
	}
	for _, scope := range []Scope{{Root: "/mnt"}, {Jail: "web"}} {
		if scope.check(false, false) == nil || scope.check(true, true) != nil {
			t.Errorf("%+v must suit only the manager that has it", scope)
		}
	}
}

func TestTheMinionRestartsItselfEvenWithoutAManager(t *testing.T) {
	h := withoutManager(t)
	h.asDaemon().expect("restart brine-minion", "'restarted'")
	h.asDaemon().expectError("restart nginx", "has no systemd")
	h.expectError("restart brine-minion", "has no systemd")
}

func FuzzParseName(f *testing.F) {
	f.Add("getty@tty1.service")
	f.Add("-x")
	f.Fuzz(func(t *testing.T, text string) {
		if name, err := ParseName(text); err == nil && (name.String() != text || text[0] == '-' || strings.ContainsAny(text, "/\x00\n*?[")) {
			t.Errorf("%q was accepted as %q", text, name)
		}
	})
}
