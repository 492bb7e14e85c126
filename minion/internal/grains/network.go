package grains

import (
	"net"
	"net/netip"
	"slices"

	"brine/internal/value"
)

// maxInterfaces keeps a host full of containers within MaxSize. The
// interfaces past it are left out.
const maxInterfaces = 1024

type netInterface struct {
	name, hardware string
	addrs          []netip.Addr
}

func systemInterfaces() []netInterface {
	links, err := net.Interfaces()
	if err != nil {
		return nil
	}
	links = links[:min(len(links), maxInterfaces)]
	addrs := addrsByIndex(links)
	var interfaces []netInterface
	for _, link := range links {
		entry := netInterface{name: link.Name, hardware: link.HardwareAddr.String(), addrs: addrs[link.Index]}
		if link.Flags&net.FlagLoopback != 0 && entry.hardware == "" {
			entry.hardware = "00:00:00:00:00:00"
		}
		interfaces = append(interfaces, entry)
	}
	return interfaces
}

func askEachInterface(links []net.Interface) map[int][]netip.Addr {
	byIndex := map[int][]netip.Addr{}
	for _, link := range links {
		addrs, _ := link.Addrs() // An interface that has just gone has none.
		for _, addr := range addrs {
			if network, ok := addr.(*net.IPNet); ok {
				if ip, ok := netip.AddrFromSlice(network.IP); ok {
					byIndex[link.Index] = append(byIndex[link.Index], ip.Unmap())
				}
			}
		}
	}
	return byIndex
}

func addNetwork(grains *value.Map, interfaces []netInterface) {
	both, only4, only6, hardware := value.NewMap(), value.NewMap(), value.NewMap(), value.NewMap()
	for _, link := range interfaces {
		name := value.TextOrBytes(link.name)
		v4, v6 := addrList(link.addrs, netip.Addr.Is4), addrList(link.addrs, netip.Addr.Is6)
		only4.Put(name, v4)
		only6.Put(name, v6)
		both.Put(name, value.NewList(slices.Concat(v4.Items, v6.Items)...))
		if link.hardware != "" {
			hardware.Put(name, value.Text(link.hardware))
		}
	}
	addrs := allAddrs(interfaces)
	grains.Set("ipv4", addrList(addrs, netip.Addr.Is4)).
		Set("ipv6", addrList(addrs, netip.Addr.Is6)).
		Set("ip_interfaces", both).
		Set("ip4_interfaces", only4).
		Set("ip6_interfaces", only6).
		Set("hwaddr_interfaces", hardware)
}

func allAddrs(interfaces []netInterface) []netip.Addr {
	var addrs []netip.Addr
	for _, link := range interfaces {
		addrs = append(addrs, link.addrs...)
	}
	return sortedAddrs(addrs)
}

func sortedAddrs(addrs []netip.Addr) []netip.Addr {
	sorted := make([]netip.Addr, len(addrs))
	for i, addr := range addrs {
		sorted[i] = addr.Unmap().WithZone("")
	}
	slices.SortFunc(sorted, netip.Addr.Compare)
	return slices.Compact(sorted)
}

func addrList(addrs []netip.Addr, wanted func(netip.Addr) bool) *value.List {
	list := value.NewList()
	for _, addr := range addrs {
		if wanted(addr) {
			list.Items = append(list.Items, value.Text(addr.String()))
		}
	}
	return list
}
