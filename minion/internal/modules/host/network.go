package host

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

func networkFunctions() []registry.Function { return linkFunctions(systemLinks) }

func linkFunctions(list func() ([]link, error)) []registry.Function {
	onLinks := func(name, help string, report func([]link, *registry.Call) (value.Value, error), params ...function.Param) registry.Function {
		return readOnly(name, help, func(_ context.Context, call *registry.Call) (value.Value, error) {
			links, err := list()
			if err != nil {
				return nil, err
			}
			return report(links, call)
		}, params...)
	}
	const whichInterfaces = "Names or globs of interfaces; by default all."
	only := function.Param{Name: "interface", Type: function.List, Help: whichInterfaces}
	loopback := function.Param{Name: "include_loopback", Type: function.Bool, Help: "Add loopback addresses."}
	cidr := function.Param{Name: "cidr", Type: function.List, Help: "Keep only the addresses in these networks."}
	return []registry.Function{
		onLinks("network.interfaces", "Return each network interface's state, hardware address and IP addresses.", reportInterfaces),
		onLinks("network.ip_addrs", "List the host's IPv4 addresses.", reportIPv4, only, loopback, cidr,
			function.Param{Name: "type", Help: "Keep only the public or the private ones."}),
		onLinks("network.ip_addrs6", "List the host's IPv6 addresses.", func(links []link, call *registry.Call) (value.Value, error) {
			return reportAddresses(links, call, netip.Addr.Is6)
		}, only, loopback, cidr),
		onLinks("network.hw_addr", "Return the hardware address of an interface.", reportHardware,
			function.Param{Name: "iface", Required: true, Help: "The interface's name."}),
		onLinks("network.in_subnet", "Say whether the host has an address in a network, loopback aside.", reportInSubnet,
			function.Param{Name: "cidr", Type: function.List, Required: true, Help: "One or more networks, such as 10.0.0.0/8."}),
		onLinks("network.subnets", "List the IPv4 networks that the host is on, loopback aside.", reportSubnets,
			function.Param{Name: "interfaces", Type: function.List, Help: whichInterfaces}),
		readOnly("network.get_hostname", "Return the host's name, as the kernel has it.", func(context.Context, *registry.Call) (value.Value, error) {
			name, err := os.Hostname()
			return value.TextOrBytes(name), err
		}),
	}
}

func reportInterfaces(links []link, _ *registry.Call) (value.Value, error) {
	report := value.NewMap()
	for _, l := range links {
		report.Put(value.TextOrBytes(l.name), l.report())
	}
	return report, nil
}

func reportIPv4(links []link, call *registry.Call) (value.Value, error) {
	kind := call.Text("type")
	if kind != "" && kind != "public" && kind != "private" {
		return nil, errors.New("type must be public or private")
	}
	return reportAddresses(links, call, func(addr netip.Addr) bool {
		private := addr.IsPrivate() || !addr.IsGlobalUnicast()
		return addr.Is4() && (kind == "" || private == (kind == "private"))
	})
}

func reportAddresses(links []link, call *registry.Call, wanted func(netip.Addr) bool) (value.Value, error) {
	networks, err := parseSubnets(call.Texts("cidr"))
	var texts []string
	for _, addr := range addresses(links, call.Texts("interface"), call.Bool("include_loopback")) {
		if wanted(addr.Addr()) && (networks == nil || networks.contain(addr)) {
			texts = append(texts, addr.Addr().String())
		}
	}
	return value.TextList(slices.Compact(texts)), err
}

func reportHardware(links []link, call *registry.Call) (value.Value, error) {
	name := call.Text("iface")
	if at := slices.IndexFunc(links, func(l link) bool { return l.name == name }); at >= 0 {
		return value.Text(links[at].hardware), nil
	}
	return nil, fmt.Errorf("there is no interface %.80q: network.interfaces lists them", name)
}

func reportInSubnet(links []link, call *registry.Call) (value.Value, error) {
	networks, err := parseSubnets(call.Texts("cidr"))
	if err == nil && networks == nil {
		err = errors.New("cidr is empty: give a network, such as 10.0.0.0/8")
	}
	return value.Bool(slices.ContainsFunc(addresses(links, nil, false), networks.contain)), err
}

func reportSubnets(links []link, call *registry.Call) (value.Value, error) {
	var networks []netip.Prefix
	for _, addr := range addresses(links, call.Texts("interfaces"), false) {
		if addr.Addr().Is4() {
			networks = append(networks, addr.Masked())
		}
	}
	slices.SortFunc(networks, netip.Prefix.Compare)
	return listOf(slices.Compact(networks), func(network netip.Prefix) value.Value { return value.Text(network.String()) }), nil
}
