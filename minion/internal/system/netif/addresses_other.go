//go:build !linux

package netif

import (
	"net/netip"
)

// systemAddressDetails has an answer only on Linux.
func systemAddressDetails() map[int]map[netip.Prefix]Details { return nil }
