package filters

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"brine/internal/value"
)

// address is an IP address, perhaps with the length of its network.
type address struct {
	ip netip.Addr
	// length is negative if none was written.
	length int
}

// parseAddress reads 10.0.0.1, 10.0.0.1/24 and 10.0.0.1/255.255.255.0.
func parseAddress(v value.Value) (address, bool) {
	text, _ := v.(value.Text)
	host, suffix, hasLength := strings.Cut(string(text), "/")
	ip, err := netip.ParseAddr(host)
	if err != nil || !hasLength {
		return address{ip, -1}, err == nil
	}
	if mask, err := netip.ParseAddr(suffix); err == nil {
		length, bits := net.IPMask(mask.AsSlice()).Size()
		return address{ip, length}, ip.Is4() && bits == ip.BitLen()
	}
	length, err := strconv.ParseUint(suffix, 10, 8)
	return address{ip, int(length)}, err == nil && int(length) <= ip.BitLen()
}

func (a address) String() string {
	if a.length < 0 {
		return a.ip.String()
	}
	return a.ip.String() + "/" + strconv.Itoa(a.length)
}

func (a address) withLength() address {
	if a.length < 0 {
		a.length = a.ip.BitLen()
	}
	return a
}

func (a address) hostBits() int { return a.ip.BitLen() - a.withLength().length }

// addressKind returns the test for an option of the address filters, or nil.
func addressKind(option string) func(netip.Addr) bool {
	switch option {
	case "private":
		return isPrivate
	case "public", "global":
		return func(ip netip.Addr) bool { return !isPrivate(ip) }
	case "loopback", "lo":
		return netip.Addr.IsLoopback
	case "link-local", "link_local", "linklocal", "ll":
		return netip.Addr.IsLinkLocalUnicast
	case "site-local", "site_local", "sl":
		return func(ip netip.Addr) bool { return within(ip, "fec0::/10") }
	case "multicast":
		return netip.Addr.IsMulticast
	case "unspecified":
		return netip.Addr.IsUnspecified
	case "reserved":
		return func(ip netip.Addr) bool {
			return within(ip, "240.0.0.0/4") || ip.Is6() && !within(ip, "2000::/3", "fc00::/7", "fe80::/9", "ff00::/8")
		}
	default:
		return nil
	}
}

// isPrivate means, as in Python, all that IANA lists as not reachable from the Internet.
func isPrivate(ip netip.Addr) bool {
	ip = ip.Unmap()
	return ip.IsPrivate() || ip.IsLoopback() || ip.IsLinkLocalUnicast() || ip.IsUnspecified() ||
		within(ip, "0.0.0.0/8", "192.0.0.0/24", "192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24",
			"240.0.0.0/4", "64:ff9b:1::/48", "100::/64", "2001::/23", "2001:db8::/32", "2002::/16")
}

func within(ip netip.Addr, networks ...string) bool {
	return slices.ContainsFunc(networks, func(network string) bool {
		return netip.MustParsePrefix(network).Contains(ip.WithZone(""))
	})
}
