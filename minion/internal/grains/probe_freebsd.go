package grains

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"
)

// probeHardware leaves at zero whatever the kernel does not report.
func probeHardware() hardware {
	parts := hardware{
		cpus:         int(sysctlNumber("hw.ncpu")),
		memory:       sysctlNumber("hw.physmem"),
		swap:         sysctlNumber("vm.swap_total"),
		jailed:       sysctlNumber("security.jail.jailed") != 0,
		manufacturer: kernelEnvironment("smbios.system.maker"),
		product:      kernelEnvironment("smbios.system.product"),
	}
	parts.cpuModel, _ = unix.Sysctl("hw.model")
	switch guest, _ := unix.Sysctl("kern.vm_guest"); guest {
	case "", "none":
	case "kvm", "xen", "bhyve":
		parts.hypervisor = guest
	default:
		parts.hypervisor = unnamedHypervisor
	}
	return parts
}

// sysctlNumber takes either width, since a long follows the architecture.
func sysctlNumber(name string) uint64 {
	switch raw, _ := unix.SysctlRaw(name); len(raw) {
	case 4:
		return uint64(binary.NativeEndian.Uint32(raw))
	case 8:
		return binary.NativeEndian.Uint64(raw)
	default:
		return 0
	}
}

// kernelEnvironment calls kenv(2), for which x/sys has no wrapper.
func kernelEnvironment(name string) string {
	const kenvGet = 0
	key := append([]byte(name), 0)
	var buffer [256]byte
	_, _, errno := unix.Syscall6(unix.SYS_KENV, kenvGet,
		uintptr(unsafe.Pointer(&key[0])), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0, 0)
	if errno != 0 {
		return ""
	}
	return unix.ByteSliceToString(buffer[:])
}
