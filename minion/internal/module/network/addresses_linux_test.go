package host

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"brine/internal/value"
)

func TestLabelsAndBroadcastsAreTheKernels(t *testing.T) {
	links, err := systemLinks()
	at := slices.IndexFunc(links, func(l link) bool { return l.name == "lo" })
	if at < 0 || links[at].details[netip.MustParsePrefix("127.0.0.1/8")].label != "lo" {
		t.Errorf("got %+v, %v", links, err)
	}

	alias, bare := netip.MustParsePrefix("10.0.0.2/24"), netip.MustParsePrefix("10.0.1.2/24")
	report := value.Str(link{
		name: "eth0", broadcasts: true, addrs: []netip.Prefix{alias, bare},
		details: map[netip.Prefix]addressDetails{
			alias: {"eth0:1", netip.MustParseAddr("10.0.0.127")}, bare: {label: "eth0"},
		},
	}.report())
	for _, want := range []string{"'broadcast': '10.0.0.127', 'label': 'eth0:1'", "'broadcast': None, 'label': 'eth0'"} {
		if !strings.Contains(report, want) {
			t.Errorf("%s lacks %s", report, want)
		}
	}
}
