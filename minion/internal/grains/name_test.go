package grains

import (
	"context"
	"errors"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"
)

type fakeDNS struct {
	canonical string
	addrs     []netip.Addr
	silent    bool
	asked     int
}

func (d *fakeDNS) LookupCNAME(ctx context.Context, _ string) (string, error) {
	d.asked++
	if d.silent {
		<-ctx.Done()
		return "", ctx.Err()
	}
	return d.canonical, nil
}

func (d *fakeDNS) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	d.asked++
	if d.addrs == nil {
		return nil, errors.New("no such host")
	}
	return d.addrs, nil
}

func TestNameFromTheHostsFile(t *testing.T) {
	for _, test := range []struct{ hostname, hosts, want string }{
		{"web1", "127.0.1.1 web1.shop.test web1 # ours\nfd00::1 WEB1.shop.test",
			`{"fqdn":"web1.shop.test","host":"web1","domain":"shop.test","fqdn_ip4":["127.0.1.1"],"fqdn_ip6":["fd00::1"]}`},
		{"web1", "10.0.0.1 web1 other.shop.test web1.shop.test", `{"fqdn":"web1.shop.test"}`},
		{"web1", "127.0.0.1 localhost.localdomain localhost web1", `{"fqdn":"web1","domain":""}`},
		{"web1", "#10.0.0.1 web1.old.test web1\n10.0.0.2 web1", `{"fqdn":"web1","fqdn_ip4":["10.0.0.2"]}`},
		{"web1.shop.test", "10.0.0.1 www.shop.test web1.shop.test", `{"fqdn":"web1.shop.test","fqdn_ip4":["10.0.0.1"]}`},
		{"", "", `{"fqdn":"localhost"}`},
	} {
		host, dns := linuxHost(tree{"etc/hosts": test.hosts}), &fakeDNS{canonical: "wrong.test."}
		host.hostname = test.hostname
		store := openOn(t, &host, Options{Resolver: dns})
		store.Resolve(t.Context())
		wantGrains(t, store.All(), test.want)
		if dns.asked > 0 {
			t.Errorf("DNS was asked despite %q", test.hosts)
		}
	}
}

func TestNameFromDNS(t *testing.T) {
	host := linuxHost(tree{})
	dns := &fakeDNS{canonical: "web1.shop.test.", addrs: addrs("fd00::1", "::ffff:10.0.0.1")}
	store := openOn(t, &host, Options{Resolver: dns})
	wantGrains(t, store.All(), `{"fqdn":"web1","fqdn_ip4":[]}`)
	if dns.asked > 0 {
		t.Error("Open asked DNS")
	}

	store.Resolve(t.Context())
	wantSignal(t, store, true)
	store.Refresh()
	dns.addrs = nil
	store.Resolve(t.Context())
	wantSignal(t, store, false)
	wantGrains(t, store.All(), `{"fqdn":"web1.shop.test","domain":"shop.test","fqdn_ip4":["10.0.0.1"],"fqdn_ip6":["fd00::1"]}`)

	host.hostname = "db1.other.test"
	store.Refresh()
	wantGrains(t, store.All(), `{"fqdn":"db1.other.test","fqdn_ip4":[]}`)
	dns.addrs = addrs("10.0.0.2")
	store.Resolve(t.Context())
	wantGrains(t, store.All(), `{"fqdn":"db1.other.test","fqdn_ip4":["10.0.0.2"]}`)
}

func TestSilentDNSHoldsNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, start := linuxHost(tree{}), time.Now()
		store := openOn(t, &host, Options{Resolver: &fakeDNS{silent: true}})
		done := make(chan struct{})
		go func() {
			store.Resolve(t.Context())
			close(done)
		}()
		synctest.Wait()
		store.Refresh()
		if waited := time.Since(start); waited != 0 {
			t.Errorf("Refresh waited %v", waited)
		}
		<-done
		if waited := time.Since(start); waited != resolveWait {
			t.Errorf("Resolve took %v", waited)
		}
		wantGrains(t, store.All(), `{"fqdn":"web1"}`)
	})
}

func TestHostID(t *testing.T) {
	host := linuxHost(tree{"etc/hosts": "10.0.0.1 web1.shop.test web1"})
	host.interfaces = []netInterface{{addrs: addrs("127.0.0.1", "169.254.0.7", "192.168.1.5")}}
	for _, test := range []struct{ hostname, domain, want string }{
		{"web1", "", "web1.shop.test"}, {"db1", "", "db1"}, {"win1", "corp.test", "win1.corp.test"},
		{"localhost.localdomain", "", "192.168.1.5"},
	} {
		host.hostname, host.domain = test.hostname, test.domain
		if got := hostID(host); got != test.want {
			t.Errorf("the id of %s is %s, want %s", test.hostname, got, test.want)
		}
	}
}
