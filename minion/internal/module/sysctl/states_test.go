//go:build unix

package sysctl

import (
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestSysctl(t *testing.T) {
	const sysctl, ports = "sysctl.present", "proc/sys/net/ipv4/ip_local_port_range"
	b := moduletest.New(t)
	b.Module = system{b.Dir}.module()
	b.Write(ports, "1\t2\n")
	b.Write("etc/sysctl.conf", "# net.ipv4.ip_local_port_range = 0\n-net/ipv4/ip_local_port_range=1 2\nother=1")
	b.Gives(b.Apply(sysctl, "name: net.ipv4.ip_local_port_range\nvalue: 1  2"), "{}")
	b.Predicts(b.Test(sysctl, "name: net.ipv4.ip_local_port_range\nvalue: 3 4"),
		"{'net.ipv4.ip_local_port_range': '3 4'}")
	b.Holds(ports, "1\t2\n")
	b.Converge(sysctl, "name: net.ipv4.ip_local_port_range\nvalue: 3 4")
	b.Holds("etc/sysctl.conf", "# net.ipv4.ip_local_port_range = 0\n-net/ipv4/ip_local_port_range = 3 4\nother=1\n")
	b.Write(ports, "1\t2\n")
	b.Converge(sysctl, "name: net.ipv4.ip_local_port_range\nvalue: 3 4")
	b.Holds(ports, "3 4\n")

	b.Write("run/systemd/system/unit", "")
	b.Write("proc/sys/net/eth0.7/forwarding", "0\n")
	b.Gives(b.Converge(sysctl, "name: net.eth0/7.forwarding\nvalue: 0"), "{'net.eth0/7.forwarding': '0'}")
	for arguments, want := range map[string]string{
		"name: vm.none\nvalue: 1": "no parameter", "name: net\nvalue: 1": "kernel refused",
		"name: a/../../b\nvalue: 1":      "not a kernel parameter",
		"name: vm.a\nvalue: \"1\\nb=2\"": "one line", "name: vm.a\nvalue: 1\nconfig: a.conf": "absolute",
	} {
		b.Fails(b.Apply(sysctl, arguments), want)
	}
	b.Holds("etc/sysctl.d/99-salt.conf", "net.eth0/7.forwarding = 0\n")
}
