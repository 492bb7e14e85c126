package host

import (
	"net/netip"
	"testing"

	"brine/internal/value"
)

func TestAddresses(t *testing.T) {
	prefix := netip.MustParsePrefix
	links := []link{
		{name: "lo", addrs: []netip.Prefix{prefix("127.0.0.1/8"), prefix("::1/128")}},
		{name: "eth0", hardware: "02:00:00:00:00:01", up: true, broadcasts: true, addrs: []netip.Prefix{prefix("10.0.0.10/23"), prefix("fe80::1/64")}},
		{name: "eth1", addrs: []netip.Prefix{prefix("10.0.0.9/23"), prefix("11.0.0.1/32")}},
	}
	m := minion{t, linkFunctions(func() ([]link, error) { return links, nil })}
	m.gives("['10.0.0.9', '10.0.0.10', '11.0.0.1']", "network.ip_addrs")
	m.gives("['10.0.0.10', '127.0.0.1']", "network.ip_addrs", "lo,e*0", "True")
	m.gives("['11.0.0.1']", "network.ip_addrs", "type=public")
	m.gives("['10.0.0.9', '10.0.0.10']", "network.ip_addrs", "cidr=10.1.2.3/255.0.0.0")
	m.gives("['fe80::1']", "network.ip_addrs6")
	m.gives("['10.0.0.0/23', '11.0.0.1/32']", "network.subnets")
	m.gives("True", "network.in_subnet", "fe80::/10")
	m.gives("False", "network.in_subnet", "127.0.0.1")
	m.gives("02:00:00:00:00:01", "network.hw_addr", "eth0")
	m.fails("no interface", "network.hw_addr", "eth9")
	m.fails("not a network", "network.in_subnet", "10.0.0.0/33")
	m.fails("public or private", "network.ip_addrs", "type=other")
	got, _ := value.Child(m.call("network.interfaces"), "eth0")
	if want := "{'up': True, 'hwaddr': '02:00:00:00:00:01', " +
		"'inet': [{'address': '10.0.0.10', 'netmask': '255.255.254.0', 'broadcast': '10.0.1.255', 'label': 'eth0'}], " +
		"'inet6': [{'address': 'fe80::1', 'prefixlen': '64', 'scope': 'link'}]}"; value.Str(got) != want {
		t.Errorf("got %s", value.Str(got))
	}
}
