package target

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
	"strings"
	"time"

	"brine/internal/value"
)

// addressCost is what a Budget pays for reading one address.
const addressCost = 4 * visitCost

// subnet selects the minions with an address in it, by their ipv4 or ipv6 grain.
type subnet netip.Prefix

func parseSubnet(text string) (node, *mistake) {
	addressText, lengthText, hasLength := strings.Cut(text, "/")
	address, err := netip.ParseAddr(addressText)
	if err != nil || address.Zone() != "" {
		return nil, &mistake{0, quote(addressText) + " is not an IP address",
			"write it as in 10.0.0.5, 10.0.0.0/8 or 2001:db8::/32"}
	}
	if !hasLength {
		return subnet(netip.PrefixFrom(address, address.BitLen())), nil
	}
	prefix, err := netip.ParsePrefix(text)
	if length, isMask := netmaskLength(lengthText); isMask && address.Is4() {
		prefix, err = netip.PrefixFrom(address, length), nil
	}
	if err != nil {
		return nil, &mistake{
			len(addressText) + 1, quote(lengthText) + " is neither a prefix length nor a netmask",
			fmt.Sprintf("use a number from 0 to %d", address.BitLen()),
		}
	}
	if prefix != prefix.Masked() {
		return nil, &mistake{
			0, text + " has bits set after its prefix",
			fmt.Sprintf("write %s for the network, or %s for the one address", prefix.Masked(), address),
		}
	}
	return subnet(prefix), nil
}

func netmaskLength(text string) (int, bool) {
	address, err := netip.ParseAddr(text)
	if err != nil || !address.Is4() {
		return 0, false
	}
	mask := binary.BigEndian.Uint32(address.AsSlice())
	length := bits.OnesCount32(mask)
	return length, bits.LeadingZeros32(^mask) == length
}

func (s subnet) match(m Minion, budget *Budget) (verdict, error) {
	if m.Grains == nil {
		return unknown, nil
	}
	grain := "ipv6"
	if netip.Prefix(s).Addr().Is4() {
		grain = "ipv4"
	}
	addresses, _ := m.Grains.Get(grain)
	if list, ok := addresses.(*value.List); ok {
		if err := budget.spend(time.Duration(len(list.Items)) * addressCost); err != nil {
			return no, err
		}
		return verdictOf(slices.ContainsFunc(list.Items, s.holds)), nil
	}
	return verdictOf(s.holds(addresses)), budget.spend(addressCost)
}

func (s subnet) holds(v value.Value) bool {
	text, _ := v.(value.Text)
	address, err := netip.ParseAddr(string(text))
	return err == nil && netip.Prefix(s).Contains(address.WithZone(""))
}
