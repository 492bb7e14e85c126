package network

import (
	"net/netip"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/system/netif"
)

func TestAddresses(t *testing.T) {
	prefix := netip.MustParsePrefix
	links := []netif.Link{
		{Name: "lo", Addrs: []netip.Prefix{prefix("127.0.0.1/8"), prefix("::1/128")}},
		{Name: "eth0", Hardware: "02:00:00:00:00:01", Up: true, Broadcasts: true,
			Addrs: []netip.Prefix{prefix("10.0.0.10/23"), prefix("fe80::1/64")}},
		{Name: "eth1", Addrs: []netip.Prefix{prefix("10.0.0.9/23"), prefix("11.0.0.1/32")}},
	}
	b := moduletest.New(t, system{func() ([]netif.Link, error) { return links, nil }}.module())
	b.Returns("['10.0.0.9', '10.0.0.10', '11.0.0.1']", "network.ip_addrs")
	b.Returns("['10.0.0.10', '127.0.0.1']", "network.ip_addrs", "lo,e*0", "True")
	b.Returns("['11.0.0.1']", "network.ip_addrs", "type=public")
	b.Returns("['10.0.0.9', '10.0.0.10']", "network.ip_addrs", "cidr=10.1.2.3/255.0.0.0")
	b.Returns("['fe80::1']", "network.ip_addrs6")
	b.Returns("['10.0.0.0/23', '11.0.0.1/32']", "network.subnets")
	b.Returns("True", "network.in_subnet", "fe80::/10")
	b.Returns("False", "network.in_subnet", "127.0.0.1")
	b.Returns("'02:00:00:00:00:01'", "network.hw_addr", "eth0")
	b.Refuses("no interface", "network.hw_addr", "eth9")
	b.Refuses("not a network", "network.in_subnet", "10.0.0.0/33")
	b.Refuses("public or private", "network.ip_addrs", "type=other")
	got, _ := value.Child(b.Result("network.interfaces"), "eth0")
	if want := "{'up': True, 'hwaddr': '02:00:00:00:00:01', " +
		"'inet': [{'address': '10.0.0.10', 'netmask': '255.255.254.0', 'broadcast': '10.0.1.255', 'label': 'eth0'}], " +
		"'inet6': [{'address': 'fe80::1', 'prefixlen': '64', 'scope': 'link'}]}"; value.Str(got) != want {
		t.Errorf("got %s", value.Str(got))
	}
}

func TestTheRealHostAnswers(t *testing.T) {
	b := moduletest.New(t, Module())
	b.Reports("", "network.interfaces")
	b.Reports("", "network.get_hostname")
	b.Reports("0", "network.ip_addrs", "include_loopback=True", "cidr=127.0.0.0/8")
}

func FuzzParseSubnets(f *testing.F) {
	f.Add("10.0.0.0/255.0.0.0")
	f.Fuzz(func(t *testing.T, text string) {
		if networks, err := netif.ParseSubnets([]string{text}); err == nil && !networks[0].IsValid() {
			t.Errorf("%q was accepted", text)
		}
	})
}
