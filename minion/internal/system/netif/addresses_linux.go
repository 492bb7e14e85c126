package netif

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"syscall"
)

// systemAddressDetails asks the kernel for what package net leaves out. The key is an interface's index.
func systemAddressDetails() map[int]map[netip.Prefix]Details {
	// Where this is refused, so is net.Interfaces, which reports it.
	table, _ := syscall.NetlinkRIB(syscall.RTM_GETADDR, syscall.AF_INET)
	messages, _ := syscall.ParseNetlinkMessage(table)
	all := map[int]map[netip.Prefix]Details{}
	for _, message := range messages {
		if message.Header.Type != syscall.RTM_NEWADDR || len(message.Data) < syscall.SizeofIfAddrmsg {
			continue
		}
		// The message starts with a struct ifaddrmsg.
		bits, index := int(message.Data[1]), int(binary.NativeEndian.Uint32(message.Data[4:]))
		attributes, _ := syscall.ParseNetlinkRouteAttr(&message) // Without them no address is valid.
		var address netip.Addr
		var details Details
		for _, attribute := range attributes {
			switch attribute.Attr.Type {
			case syscall.IFA_LOCAL:
				address, _ = netip.AddrFromSlice(attribute.Value)
			case syscall.IFA_BROADCAST:
				details.Broadcast, _ = netip.AddrFromSlice(attribute.Value)
			case syscall.IFA_LABEL:
				details.Label = strings.TrimRight(string(attribute.Value), "\x00")
			}
		}
		if all[index] == nil {
			all[index] = map[netip.Prefix]Details{}
		}
		all[index][netip.PrefixFrom(address, bits)] = details
	}
	return all
}
