// Package hosts has the host states, which keep names in the hosts file.
package hosts

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

// maxHostName is the limit of DNS.
const maxHostName = 253

// system has its files under a root, which is "" for this host.
type system struct{ root string }

// Module returns the states.
func Module() module.Module { return system{}.module() }

func (s system) module() module.Module {
	return module.Module{States: module.States{
		state.Define(function.Spec{
			Name: "host.present", Help: "Keep a name in the hosts file.",
			Example: "{name: db, ip: 192.0.2.1}",
		}, s.present),
		state.Define(function.Spec{
			Name: "host.absent", Help: "Take a name away from addresses in the hosts file.",
			Example: "{name: db, ip: 192.0.2.1}",
		}, s.absent),
	}}
}

type hostArgs struct {
	Name string   `arg:"name,required" help:"The host's name."`
	IP   []string `arg:"ip,required" format:"IP addresses" help:"One address or several."`

	addresses []netip.Addr
}

func (a *hostArgs) Check() error {
	endsWord := func(c rune) bool { return c == '#' || unicode.IsSpace(c) || unicode.IsControl(c) }
	if a.Name == "" || len(a.Name) > maxHostName || strings.ContainsFunc(a.Name, endsWord) {
		return fmt.Errorf("%.80q is not a host name: one has up to %d bytes, and no space or #; for several, use names",
			a.Name, maxHostName)
	}
	for _, text := range a.IP {
		address, err := netip.ParseAddr(text)
		if err != nil || strings.ContainsFunc(address.Zone(), endsWord) {
			return fmt.Errorf("%.80q is not an IP address; write one such as 192.0.2.1 or '2001:db8::1'", text)
		}
		a.addresses = append(a.addresses, address)
	}
	return nil
}

type presentArgs struct {
	hostArgs
	Comment string `arg:"comment" help:"The comment at the end of each address's line."`
	Clean   bool   `arg:"clean" help:"Take the name away from other addresses."`
}

func (a *presentArgs) Check() error {
	if a.Comment = strings.TrimSpace(a.Comment); strings.ContainsFunc(a.Comment, unicode.IsControl) {
		return errors.New("comment must be one line")
	}
	if len(a.IP) == 0 {
		return errors.New("ip is empty; give at least one address")
	}
	return a.hostArgs.Check()
}

func (s system) present(ctx context.Context, host *module.Host, args *presentArgs) (state.Plan, error) {
	file, err := s.read(ctx, &args.hostArgs)
	if err != nil {
		return state.Plan{}, err
	}
	for _, address := range file.addresses {
		file.add(address, args.Comment)
	}
	if args.Clean {
		file.remove(false)
	}
	for _, text := range file.Lines {
		if line := parseLine(text); line.has(file.name) && !slices.Contains(file.addresses, line.address) {
			host.Warn(fmt.Sprintf("%s also has the address %s; add that to ip, or give clean: True", file.name,
				line.spelt))
		}
	}
	return file.plan(), nil
}

func (s system) absent(ctx context.Context, _ *module.Host, args *hostArgs) (state.Plan, error) {
	file, err := s.read(ctx, args)
	if err != nil {
		return state.Plan{}, err
	}
	if file.remove(true); file.changes.Len() > 0 {
		file.changes = value.NewMap().Set("host", value.TextOrBytes(file.name))
	}
	return file.plan(), nil
}

func (s system) read(ctx context.Context, args *hostArgs) (*edit, error) {
	path := s.root + "/etc/hosts"
	if runtime.GOOS == "windows" && s.root == "" {
		path = os.Getenv("SystemRoot") + `\System32\drivers\etc\hosts`
	}
	config, err := safefs.ReadConfig(ctx, path)
	return &edit{Config: config, name: args.Name, addresses: args.addresses, changes: value.NewMap()}, err
}

func (e *edit) plan() state.Plan {
	if e.changes.Len() == 0 {
		return state.NoChange(e.name + " is as described in " + e.Path)
	}
	return state.Change(e.changes, e.name+" would be changed in "+e.Path, e.name+" was changed in "+e.Path, e.Save)
}
