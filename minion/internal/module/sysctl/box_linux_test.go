//go:build box

package sysctl

import (
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestWithTheRealKernel(t *testing.T) {
	b := moduletest.InBox(t, Module())
	// The box has its own network, and may set only that.
	const ports = "name: net.ipv4.ip_local_port_range\nvalue: "
	b.Converge("sysctl.present", ports+"20000 30000")
	b.Fails(b.Apply("sysctl.present", ports+"many"), "kernel refused")
	b.Prints("sysctl -n net.ipv4.ip_local_port_range; cat /etc/sysctl.d/99-salt.conf",
		"20000\t30000\nnet.ipv4.ip_local_port_range = 20000 30000")
}
