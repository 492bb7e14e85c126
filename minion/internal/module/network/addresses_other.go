//go:build !linux

package host

import "net/netip"

// systemAddressDetails has an answer only on Linux.
func systemAddressDetails() map[int]map[netip.Prefix]addressDetails { return nil }
