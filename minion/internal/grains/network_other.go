//go:build !linux

package grains

import (
	"net"
	"net/netip"
)

func addrsByIndex(links []net.Interface) map[int][]netip.Addr { return askEachInterface(links) }
