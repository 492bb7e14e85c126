package grains

import (
	"cmp"
	"os"
	"os/user"
	"strconv"

	"brine/internal/value"
)

// The release of Salt whose behaviour Brine follows. Formulas compare it.
const (
	saltMajor = 3006
	saltMinor = 0
)

// machine is what the system calls of one platform report. The grains are derived from it alone, so the rules of every
// platform can be tested on any other.
type machine struct {
	files     files
	hostsFile string

	kernel, kernelRelease, kernelVersion, arch string
	hostname                                   string
	// domain is set where the system keeps it apart from the host name.
	domain string
	// product and build name a release of Windows.
	product string
	build   int

	shell      string
	interfaces []netInterface
	// hardware is empty on Linux, which has it in files.
	hardware hardware
}

type hardware struct {
	cpuModel              string
	cpus                  int
	memory, swap          uint64
	manufacturer, product string
	// hypervisor is the name that the kernel has for it, if there is one.
	hypervisor string
	jailed     bool
}

func thisMachine() machine {
	host := probeSystem()
	host.hostname, _ = os.Hostname() // An unnamed host counts as localhost.
	host.interfaces = systemInterfaces()
	return host
}

func coreGrains(host machine) *value.Map {
	grains := value.NewMap()
	setText(grains, "kernel", host.kernel)
	setText(grains, "kernelrelease", host.kernelRelease)
	setText(grains, "kernelversion", host.kernelVersion)
	setText(grains, "cpuarch", host.arch)
	setText(grains, "osarch", host.arch)
	setText(grains, "nodename", host.hostname)
	setText(grains, "localhost", host.hostname)
	switch host.kernel {
	case "Linux":
		addLinux(grains, host)
	case "Darwin":
		addMacOS(grains, host)
	case "Windows":
		addWindows(grains, host)
	case "FreeBSD":
		addFreeBSD(grains, host)
	}
	setIfKnown(grains, "machine_id", host.files.read("etc/machine-id", "var/lib/dbus/machine-id"))
	addNetwork(grains, host.interfaces)
	addProcess(grains, host)
	setText(grains, "saltversion", strconv.Itoa(saltMajor)+"."+strconv.Itoa(saltMinor))
	grains.Set("saltversioninfo", value.NewList(value.Int(saltMajor), value.Int(saltMinor)))
	return grains
}

func addHardware(grains *value.Map, parts hardware) {
	const mebibyte = 1 << 20
	setText(grains, "cpu_model", cmp.Or(parts.cpuModel, "Unknown"))
	grains.Set("num_cpus", value.Int(parts.cpus)).
		Set("mem_total", value.Int(parts.memory/mebibyte)).
		Set("swap_total", value.Int(parts.swap/mebibyte))
	setIfKnown(grains, "manufacturer", parts.manufacturer)
	setIfKnown(grains, "productname", parts.product)
}

func addProcess(grains *value.Map, host machine) {
	setText(grains, "shell", host.shell)
	setText(grains, "path", os.Getenv("PATH"))
	if account, err := user.Current(); err == nil {
		setText(grains, "username", account.Username)
	}
	if uid := os.Geteuid(); uid >= 0 {
		grains.Set("uid", value.Int(uid)).Set("gid", value.Int(os.Getegid()))
	}
}

func setText(grains *value.Map, name, text string) { grains.Set(name, value.TextOrBytes(text)) }

func setIfKnown(grains *value.Map, name, text string) {
	if text != "" {
		setText(grains, name, text)
	}
}
