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
	kind := function.Param{Name: "type", Help: "Keep only the public or the private ones."}
	iface := function.Param{Name: "iface", Required: true, Help: "The interface's name."}
	networks := function.Param{Name: "cidr", Type: function.List, Required: true, Help: "One or more networks, such as 10.0.0.0/8."}
	return []registry.Function{
		onLinks("network.interfaces", "Return each network interface's state, hardware address and IP addresses.", reportInterfaces),
		onLinks("network.ip_addrs", "List the host's IPv4 addresses.", reportIPv4, only, loopback, cidr, kind),
		onLinks("network.ip_addrs6", "List the host's IPv6 addresses.", func(links []link, call *registry.Call) (value.Value, error) {
			return reportAddresses(links, call, netip.Addr.Is6)
		}, only, loopback, cidr),
		onLinks("network.ipaddrs", "The same as network.ip_addrs.", reportIPv4, only, loopback, cidr, kind),
		onLinks("network.interface_ip", "Return the first IPv4 address of an interface, or '' if it has none.", reportInterfaceIP, iface),
		readOnly("network.ip_in_subnet", "Say whether an address is in a network.", runIPInSubnet,
			function.Param{Name: "ip_addr", Required: true, Help: "The address."}, networks),
		onLinks("network.hw_addr", "Return the hardware address of an interface.", reportHardware, iface),
		onLinks("network.in_subnet", "Say whether the host has an address in a network, loopback aside.", reportInSubnet, networks),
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

func findLink(links []link, name string) (link, error) {
	if at := slices.IndexFunc(links, func(l link) bool { return l.name == name }); at >= 0 {
		return links[at], nil
	}
	return link{}, fmt.Errorf("there is no interface %.80q: network.interfaces lists them", name)
}

func reportHardware(links []link, call *registry.Call) (value.Value, error) {
	found, err := findLink(links, call.Text("iface"))
	return value.Text(found.hardware), err
}

func reportInterfaceIP(links []link, call *registry.Call) (value.Value, error) {
	found, err := findLink(links, call.Text("iface"))
	for _, addr := range found.addrs {
		if addr.Addr().Is4() {
			return value.Text(addr.Addr().String()), nil
		}
	}
	return value.Text(""), err
}

func runIPInSubnet(_ context.Context, call *registry.Call) (value.Value, error) {
	addr, err := netip.ParseAddr(call.Text("ip_addr"))
	if err != nil {
		return nil, fmt.Errorf("%.80q is not an IP address", call.Text("ip_addr"))
	}
	networks, err := parseSubnets(call.Texts("cidr"))
	return value.Bool(networks.contain(netip.PrefixFrom(addr, addr.BitLen()))), err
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
