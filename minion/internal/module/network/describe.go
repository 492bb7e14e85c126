package network

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"

	"brine/internal/value"
	"brine/minion/internal/system/netif"
)

// describe returns an interface as network.interfaces shows it.
func describe(l netif.Link) *value.Map {
	report := value.NewMap().Set("up", value.Bool(l.Up))
	if l.Hardware != "" {
		report.Set("hwaddr", value.Text(l.Hardware))
	}
	var inet, inet6 []value.Value
	for _, prefix := range l.Addrs {
		entry := value.NewMap().Set("address", value.Text(prefix.Addr().String()))
		if prefix.Addr().Is6() {
			entry.Set("prefixlen", value.Text(fmt.Sprint(prefix.Bits())))
			inet6 = append(inet6, entry.Set("scope", value.Text(scope(prefix.Addr()))))
			continue
		}
		mask, last := net.CIDRMask(prefix.Bits(), 32), prefix.Addr().As4()
		entry.Set("netmask", value.Text(net.IP(mask).String())).Set("broadcast", value.None{})
		details, known := l.Details[prefix]
		if details.Broadcast.IsValid() {
			entry.Set("broadcast", value.Text(details.Broadcast.String()))
		} else if !known && l.Broadcasts && prefix.Bits() < 31 {
			for i := range last {
				last[i] |= ^mask[i]
			}
			entry.Set("broadcast", value.Text(netip.AddrFrom4(last).String()))
		}
		inet = append(inet, entry.Set("label", value.TextOrBytes(cmp.Or(details.Label, l.Name))))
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
