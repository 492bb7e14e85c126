package grains

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"brine/internal/value"
)

// resolveWait bounds all the look-ups of one Resolve.
const resolveWait = 5 * time.Second

// Resolver is the part of net.Resolver that Resolve uses.
type Resolver interface {
	LookupCNAME(ctx context.Context, host string) (string, error)
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// hostName is what is known of the host's fully qualified name.
type hostName struct {
	// local is the best name without DNS.
	local string
	fqdn  string
	addrs []netip.Addr
	// settled is true if the hosts file gave the name. DNS is then not asked.
	settled bool
}

// HostID returns the default minion id: the host's fully qualified name as far
// as it is known without DNS.
func HostID() string { return hostID(thisMachine()) }

func hostID(host machine) string {
	name := localName(host).fqdn
	if !isLocalhost(name) {
		return name
	}
	// Every unnamed host is called localhost, and ids have to differ.
	for _, addr := range allAddrs(host.interfaces) {
		if addr.Is4() && addr.IsGlobalUnicast() {
			return addr.String()
		}
	}
	return name
}

func localName(host machine) hostName {
	own := host.hostname
	if own == "" {
		own = "localhost"
	}
	entries := parseHosts(host.files.read(host.hostsFile))
	name := hostName{fqdn: own}
	if !strings.Contains(own, ".") {
		name.fqdn = qualify(own, host.domain, entries)
	}
	name.local = name.fqdn
	for _, entry := range entries {
		if entry.has(name.fqdn) {
			name.addrs = append(name.addrs, entry.addr)
		}
	}
	name.settled = len(name.addrs) > 0 || isLocalhost(own)
	return name
}

// qualify finds the long form of a host name that has no domain.
func qualify(short, domain string, entries []hostsEntry) string {
	if domain != "" {
		return short + "." + domain
	}
	for _, entry := range entries {
		if !entry.has(short) {
			continue
		}
		for i, name := range entry.names {
			first, _, dotted := strings.Cut(name, ".")
			if dotted && !isLocalhost(name) && (i == 0 || strings.EqualFold(first, short)) {
				return name
			}
		}
	}
	return short
}

func isLocalhost(name string) bool {
	first, _, _ := strings.Cut(strings.ToLower(name), ".")
	return first == "localhost" || first == "localhost4" || first == "localhost6"
}

func (n hostName) grains() *value.Map {
	host, domain, _ := strings.Cut(n.fqdn, ".")
	addrs := sortedAddrs(n.addrs)
	return value.NewMap().
		Set("fqdn", value.TextOrBytes(n.fqdn)).
		Set("host", value.TextOrBytes(host)).
		Set("domain", value.TextOrBytes(domain)).
		Set("fqdn_ip4", addrList(addrs, netip.Addr.Is4)).
		Set("fqdn_ip6", addrList(addrs, netip.Addr.Is6))
}

// Resolve asks DNS for the host's name and addresses, unless the hosts file has
// settled them. It takes at most a few seconds, and blocks no other method.
// A look-up that fails leaves the grains as they were.
func (s *Store) Resolve(ctx context.Context) {
	s.mu.Lock()
	name := s.name
	s.mu.Unlock()
	if name.settled {
		return
	}

	ctx, cancel := context.WithTimeout(ctx, resolveWait)
	defer cancel()
	if !strings.Contains(name.local, ".") {
		canonical, err := s.resolver.LookupCNAME(ctx, name.local)
		canonical = strings.TrimSuffix(canonical, ".")
		if err != nil || canonical == "" || isLocalhost(canonical) {
			return
		}
		name.fqdn = canonical
	}
	if addrs, err := s.resolver.LookupNetIP(ctx, "ip", name.fqdn); err == nil {
		name.addrs = addrs
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.name.local == name.local && !s.name.settled {
		s.name = name
		s.publish()
	}
}

type hostsEntry struct {
	addr  netip.Addr
	names []string
}

func (e hostsEntry) has(name string) bool {
	return slices.ContainsFunc(e.names, func(other string) bool { return strings.EqualFold(name, other) })
}

func parseHosts(text string) []hostsEntry {
	var entries []hostsEntry
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		if addr, err := netip.ParseAddr(fields[0]); err == nil {
			entries = append(entries, hostsEntry{addr, fields[1:]})
		}
	}
	return entries
}
