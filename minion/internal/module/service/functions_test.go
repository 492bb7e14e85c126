package service

import (
	"context"
	"os"
	"strings"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/services"
)

// host calls functions as jobs do, one tree for each.
type host struct {
	*testing.T
	system
}

func (h host) try(function string, words ...string) (value.Value, error) {
	bed := moduletest.New(h.T, h.module())
	defer bed.Tree.Close()
	answer := bed.Call("service."+function, words...)
	return answer.Value, answer.Err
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
	h.RestartSelf = func(context.Context, *module.Call) (value.Value, error) { return value.Text("restarted"), nil }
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
	for function, want := range map[string]string{"available": "False", "missing": "True", "status": "False",
		"enabled": "False", "disabled": "True"} {
		h.expect(function+" no-such", want)
	}
	for _, function := range []string{"start", "stop", "restart", "enable", "disable"} {
		h.expectError(function+" no-such", `there is no service "no-such"`)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func withoutManager(t *testing.T) host {
	return host{t, system{detect: func(*proc.Tree, services.Scope) (services.Manager, error) { return nil, services.ErrNoManager }}}
}

func TestBadNamesNeverReachAManager(t *testing.T) {
	h := withoutManager(t)
	for name, want := range map[string]string{
		"": "is empty", "--all": "starts with a dash", "../../bin/sh": "is a path", "..": "is a path",
		"a\nb": "control character", strings.Repeat("a", 257): "longer than",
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
	h.expectError("start a timeout=-1", "timeout must be a number of seconds")
	h.expectError("start a timeout=86401", "timeout must be from 0 to 86400")
	h.expectError("enable a start_type=soon", "must be auto, manual or disabled")
}

func TestTheMinionRestartsItselfEvenWithoutAManager(t *testing.T) {
	h := withoutManager(t)
	h.asDaemon().expect("restart brine-minion", "'restarted'")
	h.asDaemon().expectError("restart nginx", "has no systemd")
	h.expectError("restart brine-minion", "has no systemd")
}
