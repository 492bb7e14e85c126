package grains

import (
	"cmp"
	"slices"
	"strings"

	"brine/internal/value"
)

// unnamedHypervisor is the virtual grain of a guest whose host is unknown.
const unnamedHypervisor = "virtual"

// virtual says what the system runs in. The zero value is real hardware.
type virtual struct{ kind, subtype string }

func addVirtual(grains *value.Map, guest virtual) {
	setText(grains, "virtual", cmp.Or(guest.kind, "physical"))
	setIfKnown(grains, "virtual_subtype", guest.subtype)
}

func virtualHardware(parts hardware) virtual {
	guest := virtualFirmware(parts.manufacturer, parts.product)
	if guest.kind == "" {
		guest.kind = parts.hypervisor
	}
	if parts.jailed {
		return virtual{cmp.Or(guest.kind, unnamedHypervisor), "jail"}
	}
	return guest
}

func virtualFirmware(manufacturer, product string) virtual {
	names := func(name string) bool { return strings.Contains(manufacturer+" "+product, name) }
	switch {
	case names("Amazon EC2") && !names(".metal"):
		return virtual{"Nitro", "Amazon EC2 (" + product + ")"}
	case names("Google Compute Engine"):
		return virtual{kind: "gce"}
	case names("VirtualBox"):
		return virtual{kind: "VirtualBox"}
	case names("VMware"):
		return virtual{kind: "VMware"}
	case names("Parallels"):
		return virtual{kind: "Parallels"}
	case names("Microsoft") && names("Virtual Machine"):
		return virtual{kind: "VirtualPC"}
	case names("BHYVE"):
		return virtual{kind: "bhyve"}
	case names("HVM domU"):
		return virtual{"xen", "Xen HVM DomU"}
	case names("oVirt"):
		return virtual{"kvm", "ovirt"}
	case names("RHEV Hypervisor"):
		return virtual{"kvm", "rhev"}
	case names("Nutanix") && names("AHV"):
		return virtual{"kvm", "Nutanix AHV"}
	case names("QEMU"), names("Bochs"), names("KVM"):
		return virtual{kind: "kvm"}
	default:
		return virtual{}
	}
}

func linuxHypervisor(host files, cpuFlags []string) string {
	switch {
	case host.read("sys/hypervisor/type") == "xen":
		return "xen"
	case strings.Contains(host.read("sys/devices/system/clocksource/clocksource0/available_clocksource"), "kvm-clock"):
		return "kvm"
	case slices.Contains(cpuFlags, "hypervisor"):
		return unnamedHypervisor
	default:
		return ""
	}
}

func linuxContainer(host files) virtual {
	manager, groups := host.read("run/systemd/container"), host.read("proc/1/cgroup")
	switch {
	case strings.HasPrefix(manager, "lxc"), strings.Contains(groups, ":/lxc/"), host.exists("dev/.lxc-boot-id"):
		return virtual{"container", "LXC"}
	case manager == "podman", host.exists("run/.containerenv"):
		return virtual{"container", "Podman"}
	case strings.Contains(groups, ":/kubepods"):
		return virtual{"container", "kubernetes"}
	case manager == "docker", strings.Contains(groups, ":/docker/"), host.exists(".dockerenv"):
		return virtual{"container", "Docker"}
	case manager == "systemd-nspawn":
		return virtual{kind: manager}
	case host.exists("proc/vz/version"):
		return virtual{kind: "openvzhn"}
	case host.exists("proc/vz/veinfo"):
		return virtual{kind: "openvzve"}
	case manager != "":
		return virtual{kind: "container"}
	default:
		return virtual{}
	}
}
