package host

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"brine/internal/glob"
	"brine/internal/value"
)

// link is a network interface.
type link struct {
	name, hardware string
	up, broadcasts bool
	// addrs holds each address with the length of its network's prefix.
	addrs []netip.Prefix
	// details has what the system tells of the IPv4 addresses, where it can be asked.
	details map[netip.Prefix]addressDetails
}

// addressDetails is what is set for one address. broadcast is not valid if it has none.
type addressDetails struct {
	label     string
	broadcast netip.Addr
}

func systemLinks() ([]link, error) {
	interfaces, err := net.Interfaces()
	links, details := make([]link, len(interfaces)), systemAddressDetails()
	for i, system := range interfaces {
		l := link{
			name: system.Name, hardware: system.HardwareAddr.String(),
			up: system.Flags&net.FlagUp != 0, broadcasts: system.Flags&net.FlagBroadcast != 0,
			details: details[system.Index],
		}
		if system.Flags&net.FlagLoopback != 0 && l.hardware == "" {
			l.hardware = "00:00:00:00:00:00"
		}
		addrs, _ := system.Addrs() // An interface that has just gone has none.
		for _, addr := range addrs {
			if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
				l.addrs = append(l.addrs, prefix)
			}
		}
		links[i] = l
	}
	return links, err
}

// addresses returns the sorted addresses of the links whose names match a
// glob, or of all if there is none.
func addresses(links []link, globs []string, loopback bool) []netip.Prefix {
	var addrs []netip.Prefix
	for _, l := range links {
		if len(globs) == 0 || slices.ContainsFunc(globs, func(pattern string) bool { return glob.Match(pattern, l.name) }) {
			addrs = append(addrs, l.addrs...)
		}
	}
	addrs = slices.DeleteFunc(addrs, func(addr netip.Prefix) bool { return addr.Addr().IsLoopback() && !loopback })
	slices.SortFunc(addrs, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	return addrs
}

// subnets is a set of networks.
type subnets []netip.Prefix

// parseSubnets takes a bare address for a network of one.
func parseSubnets(texts []string) (subnets, error) {
	var networks subnets
	for _, text := range texts {
		network, err := netip.ParsePrefix(text)
		if addr, addrErr := netip.ParseAddr(text); addrErr == nil {
			network, err = addr.Prefix(addr.BitLen())
		} else if base, mask, _ := strings.Cut(text, "/"); net.ParseIP(mask).To4() != nil {
			if ones, bits := net.IPMask(net.ParseIP(mask).To4()).Size(); bits != 0 {
				network, err = netip.ParsePrefix(fmt.Sprintf("%s/%d", base, ones))
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%.80q is not a network: write it like 10.0.0.0/8", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

func (s subnets) contain(addr netip.Prefix) bool {
	return slices.ContainsFunc(s, func(network netip.Prefix) bool { return network.Contains(addr.Addr()) })
}

func (l link) report() *value.Map {
	report := value.NewMap().Set("up", value.Bool(l.up))
	if l.hardware != "" {
		report.Set("hwaddr", value.Text(l.hardware))
	}
	var inet, inet6 []value.Value
	for _, prefix := range l.addrs {
		entry := value.NewMap().Set("address", value.Text(prefix.Addr().String()))
		if prefix.Addr().Is6() {
			inet6 = append(inet6, entry.Set("prefixlen", value.Text(fmt.Sprint(prefix.Bits()))).Set("scope", value.Text(scope(prefix.Addr()))))
			continue
		}
		mask, last := net.CIDRMask(prefix.Bits(), 32), prefix.Addr().As4()
		entry.Set("netmask", value.Text(net.IP(mask).String())).Set("broadcast", value.None{})
		details, known := l.details[prefix]
		if details.broadcast.IsValid() {
			entry.Set("broadcast", value.Text(details.broadcast.String()))
		} else if !known && l.broadcasts && prefix.Bits() < 31 {
			for i := range last {
				last[i] |= ^mask[i]
			}
			entry.Set("broadcast", value.Text(netip.AddrFrom4(last).String()))
		}
		inet = append(inet, entry.Set("label", value.TextOrBytes(cmp.Or(details.label, l.name))))
	}
	if inet != nil {
		report.Set("inet", value.NewList(inet...))
	}
	if inet6 != nil {
		report.Set("inet6", value.NewList(inet6...))
	}
	return report
}

func scope(addr netip.Addr) string {
	switch {
	case addr.IsLoopback():
		return "host"
	case addr.IsLinkLocalUnicast():
		return "link"
	default:
		return "global"
	}
}
