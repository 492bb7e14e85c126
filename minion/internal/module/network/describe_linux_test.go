package network

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/system/netif"
)

func TestLabelsAndBroadcastsAreTheKernels(t *testing.T) {
	links, err := netif.List()
	at := slices.IndexFunc(links, func(l netif.Link) bool { return l.Name == "lo" })
	if at < 0 || links[at].Details[netip.MustParsePrefix("127.0.0.1/8")].Label != "lo" {
		t.Errorf("got %+v, %v", links, err)
	}

	alias, bare := netip.MustParsePrefix("10.0.0.2/24"), netip.MustParsePrefix("10.0.1.2/24")
	report := value.Str(describe(netif.Link{
		Name: "eth0", Broadcasts: true, Addrs: []netip.Prefix{alias, bare},
		Details: map[netip.Prefix]netif.Details{
			alias: {Label: "eth0:1", Broadcast: netip.MustParseAddr("10.0.0.127")}, bare: {Label: "eth0"},
		},
	}))
	for _, want := range []string{"'broadcast': '10.0.0.127', 'label': 'eth0:1'",
		"'broadcast': None, 'label': 'eth0'"} {
		if !strings.Contains(report, want) {
			t.Errorf("%s lacks %s", report, want)
		}
	}
}
