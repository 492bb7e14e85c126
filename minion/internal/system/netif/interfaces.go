// Package netif lists the host's network interfaces and their addresses.
//
// List returns them, Addresses chooses among their addresses, and Subnets tests those against networks.
package netif

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"brine/internal/glob"
)

// Link is a network interface.
type Link struct {
	Name, Hardware string
	Up, Broadcasts bool
	// Addrs holds each address with the length of its network's prefix.
	Addrs []netip.Prefix
	// Details has what the system tells of the IPv4 addresses, where it can be asked.
	Details map[netip.Prefix]Details
}

// Details is what is set for one address. Broadcast is not valid if it has none.
type Details struct {
	Label     string
	Broadcast netip.Addr
}

// List returns the interfaces.
func List() ([]Link, error) {
	interfaces, err := net.Interfaces()
	links, details := make([]Link, len(interfaces)), systemAddressDetails()
	for i, system := range interfaces {
		l := Link{
			Name: system.Name, Hardware: system.HardwareAddr.String(),
			Up: system.Flags&net.FlagUp != 0, Broadcasts: system.Flags&net.FlagBroadcast != 0,
			Details: details[system.Index],
		}
		if system.Flags&net.FlagLoopback != 0 && l.Hardware == "" {
			l.Hardware = "00:00:00:00:00:00"
		}
		addrs, _ := system.Addrs() // An interface that has just gone has none.
		for _, addr := range addrs {
			if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
				l.Addrs = append(l.Addrs, prefix)
			}
		}
		links[i] = l
	}
	return links, err
}

// Addresses returns the sorted addresses of the links whose names match a
// glob, or of all if there is none.
func Addresses(links []Link, globs []string, loopback bool) []netip.Prefix {
	var addrs []netip.Prefix
	for _, l := range links {
		matches := func(pattern string) bool { return glob.Match(pattern, l.Name) }
		if len(globs) == 0 || slices.ContainsFunc(globs, matches) {
			addrs = append(addrs, l.Addrs...)
		}
	}
	addrs = slices.DeleteFunc(addrs, func(addr netip.Prefix) bool { return addr.Addr().IsLoopback() && !loopback })
	slices.SortFunc(addrs, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	return addrs
}

// Subnets is a set of networks.
type Subnets []netip.Prefix

// ParseSubnets takes a bare address for a network of one.
func ParseSubnets(texts []string) (Subnets, error) {
	var networks Subnets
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

// Contain reports whether an address is in any of the networks.
func (s Subnets) Contain(addr netip.Prefix) bool {
	return slices.ContainsFunc(s, func(network netip.Prefix) bool { return network.Contains(addr.Addr()) })
}
