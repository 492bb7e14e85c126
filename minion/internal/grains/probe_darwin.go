package grains

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// probeHardware leaves at zero whatever the kernel does not report.
func probeHardware() hardware {
	parts := hardware{manufacturer: "Apple Inc."}
	parts.cpuModel, _ = unix.Sysctl("machdep.cpu.brand_string")
	parts.product, _ = unix.Sysctl("hw.model")
	parts.memory, _ = unix.SysctlUint64("hw.memsize")
	cpus, _ := unix.SysctlUint32("hw.ncpu")
	parts.cpus = int(cpus)
	// The total is the first field of struct xsw_usage.
	if usage, _ := unix.SysctlRaw("vm.swapusage"); len(usage) >= 8 {
		parts.swap = binary.NativeEndian.Uint64(usage)
	}
	if guest, _ := unix.SysctlUint32("kern.hv_vmm_present"); guest != 0 {
		parts.hypervisor = unnamedHypervisor
	}
	return parts
}
