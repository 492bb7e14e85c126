// Package network has the network functions, which describe the host's interfaces, and dig, which resolves names.
package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/netif"
)

// system is the host. Tests replace list.
type system struct{ list func() ([]netif.Link, error) }

// Module returns the functions.
func Module() module.Module { return system{netif.List}.module() }

func (s system) module() module.Module {
	return module.Module{Functions: module.Functions{
		function.Define(function.Spec{
			Name:   "network.interfaces",
			Help:   "Return each network interface's state, hardware address and IP addresses.",
			Traits: function.ReadOnly | function.Harmless,
		}, s.interfaces),
		function.Define(function.Spec{
			Name: "network.ip_addrs", Help: "List the host's IPv4 addresses.",
			Example: "eth0", Traits: function.ReadOnly | function.Harmless,
		}, s.ipv4),
		function.Define(function.Spec{
			Name: "network.ip_addrs6", Help: "List the host's IPv6 addresses.",
			Example: "eth0", Traits: function.ReadOnly | function.Harmless,
		}, s.ipv6),
		function.Define(function.Spec{
			Name: "network.ipaddrs", Help: "The same as network.ip_addrs.",
			Traits: function.ReadOnly | function.Harmless,
		}, s.ipv4),
		function.Define(function.Spec{
			Name:    "network.interface_ip",
			Help:    "Return the first IPv4 address of an interface, or '' if it has none.",
			Example: "eth0", Traits: function.ReadOnly | function.Harmless,
		}, s.interfaceIP),
		function.Define(function.Spec{
			Name: "network.ip_in_subnet", Help: "Say whether an address is in a network.",
			Example: "10.1.2.3 10.0.0.0/8", Traits: function.ReadOnly | function.Harmless,
		}, ipInSubnet),
		function.Define(function.Spec{
			Name: "network.hw_addr", Help: "Return the hardware address of an interface.",
			Example: "eth0", Traits: function.ReadOnly | function.Harmless,
		}, s.hardwareAddress),
		function.Define(function.Spec{
			Name: "network.in_subnet", Help: "Say whether the host has an address in a network, loopback aside.",
			Example: "10.0.0.0/8", Traits: function.ReadOnly | function.Harmless,
		}, s.inSubnet),
		function.Define(function.Spec{
			Name: "network.subnets", Help: "List the IPv4 networks that the host is on, loopback aside.",
			Traits: function.ReadOnly | function.Harmless,
		}, s.subnets),
		function.Define(function.Spec{
			Name: "network.get_hostname", Help: "Return the host's name, as the kernel has it.",
			Traits: function.ReadOnly | function.Harmless,
		}, hostname),
		function.Define(function.Spec{
			Name: "dig.A", Help: "List the IPv4 addresses that the system resolves a name to.",
			Example: "example.com",
		}, resolve("ip4")),
		function.Define(function.Spec{
			Name: "dig.AAAA", Help: "List the IPv6 addresses that the system resolves a name to.",
			Example: "example.com",
		}, resolve("ip6")),
	}}
}

func hostname(context.Context, *module.Call, *function.NoArgs) (value.Value, error) {
	name, err := os.Hostname()
	return value.TextOrBytes(name), err
}

func (s system) interfaces(context.Context, *module.Call, *function.NoArgs) (value.Value, error) {
	links, err := s.list()
	report := value.NewMap()
	for _, link := range links {
		report.Put(value.TextOrBytes(link.Name), describe(link))
	}
	return report, err
}

type addressArgs struct {
	Interfaces []string `arg:"interface" help:"Names or globs of interfaces; by default all."`
	Loopback   bool     `arg:"include_loopback" help:"Add loopback addresses."`
	CIDR       []string `arg:"cidr" help:"Keep only the addresses in these networks."`
}

type ipv4Args struct {
	addressArgs
	Type string `arg:"type" help:"Keep only the public or the private ones."`
}

// Check stands in for a oneof tag, which would refuse an empty type.
func (a *ipv4Args) Check() error {
	if a.Type != "" && a.Type != "public" && a.Type != "private" {
		return errors.New("type must be public or private")
	}
	return nil
}

func (s system) ipv4(_ context.Context, _ *module.Call, args *ipv4Args) (value.Value, error) {
	return s.addresses(&args.addressArgs, func(addr netip.Addr) bool {
		private := addr.IsPrivate() || !addr.IsGlobalUnicast()
		return addr.Is4() && (args.Type == "" || private == (args.Type == "private"))
	})
}

func (s system) ipv6(_ context.Context, _ *module.Call, args *addressArgs) (value.Value, error) {
	return s.addresses(args, netip.Addr.Is6)
}

func (s system) addresses(args *addressArgs, wanted func(netip.Addr) bool) (value.Value, error) {
	links, listErr := s.list()
	networks, err := netif.ParseSubnets(args.CIDR)
	var texts []string
	for _, addr := range netif.Addresses(links, args.Interfaces, args.Loopback) {
		if wanted(addr.Addr()) && (networks == nil || networks.Contain(addr)) {
			texts = append(texts, addr.Addr().String())
		}
	}
	return value.TextList(slices.Compact(texts)), cmp.Or(listErr, err)
}

type interfaceArgs struct {
	Name string `arg:"iface,required" help:"The interface's name."`
}

func (s system) find(name string) (netif.Link, error) {
	links, err := s.list()
	if at := slices.IndexFunc(links, func(link netif.Link) bool { return link.Name == name }); at >= 0 {
		return links[at], err
	}
	return netif.Link{}, cmp.Or(err, fmt.Errorf("there is no interface %.80q: network.interfaces lists them", name))
}

func (s system) hardwareAddress(_ context.Context, _ *module.Call, args *interfaceArgs) (value.Value, error) {
	found, err := s.find(args.Name)
	return value.Text(found.Hardware), err
}

func (s system) interfaceIP(_ context.Context, _ *module.Call, args *interfaceArgs) (value.Value, error) {
	found, err := s.find(args.Name)
	for _, addr := range found.Addrs {
		if addr.Addr().Is4() {
			return value.Text(addr.Addr().String()), nil
		}
	}
	return value.Text(""), err
}
