// Package systemstate has the states of kernel settings, the hosts file, alternatives and the time zone.
package systemstate

import (
	"context"
	"fmt"
	"runtime"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
)

// system has the files under one root.
type system struct {
	root string
}

// Functions returns the states, for the system whose files are under root. That is "" for this host.
func Functions(root string) []oldstate.Function {
	s := system{root}
	define := func(name, help string, run func(context.Context, *oldstate.Call) (oldstate.Result, error), options ...function.Param) oldstate.Function {
		return oldstate.Function{Spec: function.Spec{Name: name, Help: help, Options: options}, Run: run}
	}
	required := func(name string, kind function.Type, help string) function.Param {
		return function.Param{Name: name, Type: kind, Required: true, Help: help}
	}
	var (
		hostName = required("name", function.Text, "The host's name.")
		ip       = required("ip", function.List, "One address or several.")
		group    = required("name", function.Text, "The group of alternatives, such as editor.")
		path     = required("path", function.Text, "The alternative's absolute path.")
	)
	return []oldstate.Function{
		define("host.present", "Keep a name in the hosts file.", s.hostPresent, hostName, ip,
			function.Param{Name: "comment", Help: "The comment at the end of each address's line."},
			function.Param{Name: "clean", Type: function.Bool, Help: "Take the name away from other addresses."}),
		define("host.absent", "Take a name away from addresses in the hosts file.", s.hostAbsent, hostName, ip),
		define("alternatives.install", "Register an alternative.", s.alternativeInstall, group, path,
			required("link", function.Text, "The link that leads to the chosen alternative."),
			required("priority", function.Int, "The highest is chosen, unless one was set.")),
		define("alternatives.set", "Choose an alternative.", s.alternativeSet, group, path),
		define("alternatives.remove", "Forget an alternative.", s.alternativeRemove, group, path),
		define("timezone.system", "Set the system's time zone.", s.timezone,
			required("name", function.Text, "The zone, such as Europe/Oslo."),
			function.Param{Name: "utc", Type: function.Bool, Default: value.Bool(true), Help: "Keep the hardware clock in UTC. False leaves it as it is."}),
	}
}

// needLinux lets a system in a folder pass anywhere.
func (s system) needLinux(states string) error {
	if runtime.GOOS != "linux" && s.root == "" {
		return fmt.Errorf("%s is not supported on %s; run its own tools with cmd.run", states, runtime.GOOS)
	}
	return nil
}
