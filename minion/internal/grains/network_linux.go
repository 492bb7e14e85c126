package grains

import (
	"encoding/binary"
	"net"
	"net/netip"
	"syscall"
)

// addrsByIndex reads the kernel's address table once. The standard library
// reads all of it for each interface, which took 200 ms for 600 of them.
func addrsByIndex(links []net.Interface) map[int][]netip.Addr {
	table, err := syscall.NetlinkRIB(syscall.RTM_GETADDR, syscall.AF_UNSPEC)
	if err != nil {
		return askEachInterface(links)
	}
	messages, err := syscall.ParseNetlinkMessage(table)
	if err != nil {
		return askEachInterface(links)
	}
	byIndex := map[int][]netip.Addr{}
	for _, message := range messages {
		if message.Header.Type != syscall.RTM_NEWADDR || len(message.Data) < syscall.SizeofIfAddrmsg {
			continue
		}
		if addr := ownAddr(&message); addr.IsValid() {
			const indexAt = 4 // In struct ifaddrmsg.
			index := int(binary.NativeEndian.Uint32(message.Data[indexAt:]))
			byIndex[index] = append(byIndex[index], addr)
		}
	}
	return byIndex
}

// ownAddr prefers IFA_LOCAL, since on a point-to-point link IFA_ADDRESS is the peer's.
func ownAddr(message *syscall.NetlinkMessage) netip.Addr {
	var own netip.Addr
	attributes, _ := syscall.ParseNetlinkRouteAttr(message)
	for _, attribute := range attributes {
		if kind := attribute.Attr.Type; kind == syscall.IFA_LOCAL || (kind == syscall.IFA_ADDRESS && !own.IsValid()) {
			own, _ = netip.AddrFromSlice(attribute.Value)
		}
	}
	return own.Unmap()
}
