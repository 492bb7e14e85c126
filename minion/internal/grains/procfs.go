package grains

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"brine/internal/value"
)

func addLinux(grains *value.Map, host machine) {
	addDistribution(grains, host.files)
	parts, flags := parseCPUInfo(host.files.read("proc/cpuinfo"))
	memory := host.files.read("proc/meminfo")
	parts.memory, parts.swap = memInfoBytes(memory, "MemTotal:"), memInfoBytes(memory, "SwapTotal:")
	parts.manufacturer = host.files.read("sys/class/dmi/id/sys_vendor")
	product := host.files.read("sys/class/dmi/id/product_name", "proc/device-tree/model")
	parts.product = strings.TrimRight(product, "\x00")
	parts.hypervisor = linuxHypervisor(host.files, flags)
	addHardware(grains, parts)
	grains.Set("cpu_flags", value.TextList(flags))
	addVirtual(grains, cmp.Or(linuxContainer(host.files), virtualHardware(parts)))
	setText(grains, "init", initSystem(host.files))
	if version := systemdVersion(host.files); version != "" {
		// Only systemctl can list the features. The key is there for templates that read it.
		grains.Set("systemd", value.NewMap().Set("version", value.Text(version)).Set("features", value.Text("")))
	}
}

func parseCPUInfo(text string) (parts hardware, flags []string) {
	var flagsLine string
	for line := range strings.Lines(text) {
		key, field, _ := strings.Cut(line, ":")
		field = strings.TrimSpace(field)
		switch strings.TrimSpace(key) {
		case "processor":
			parts.cpus++
		case "# processors":
			parts.cpus, _ = strconv.Atoi(field)
		case "vendor_id", "model name", "cpu":
			parts.cpuModel = field
		case "flags", "Features":
			flagsLine = field
		}
	}
	return parts, strings.Fields(flagsLine)
}

func memInfoBytes(text, label string) uint64 {
	kibibytes, _ := strconv.ParseUint(strings.TrimSpace(between(text, label, "kB")), 10, 64)
	return kibibytes << 10
}

func initSystem(host files) string {
	if host.exists("run/systemd/system") {
		return "systemd"
	}
	words := strings.Fields(strings.ReplaceAll(host.read("proc/1/cmdline"), "\x00", " "))
	// The second word counts because an init may be a script behind its interpreter.
	for _, word := range words[:min(len(words), 2)] {
		switch name := path.Base(word); name {
		case "supervisord", "dumb-init", "tini", "runit":
			return name
		case "my_init":
			return "runit"
		case "init":
			program := strings.ToLower(host.read("sbin/init"))
			kinds := []string{"upstart", "sysvinit", "systemd"}
			at := slices.IndexFunc(kinds, func(kind string) bool { return strings.Contains(program, kind) })
			if at >= 0 {
				return kinds[at]
			}
		}
	}
	return "unknown"
}

// systemdVersion reads the version from the name of systemd's private library.
func systemdVersion(host files) string {
	const prefix = "libsystemd-shared-"
	// In two steps, since one glob would list the thousands of libraries in each architecture's folder.
	architectures, _ := fs.Glob(host.FS, "usr/lib/*-linux-*")
	for _, dir := range slices.Concat([]string{"usr/lib", "usr/lib64"}, architectures, []string{"lib"}) {
		matches, _ := fs.Glob(host.FS, dir+"/systemd/"+prefix+"[0-9]*.so")
		if len(matches) > 0 {
			version := strings.TrimPrefix(path.Base(matches[len(matches)-1]), prefix)
			return strings.TrimSuffix(version, strings.TrimLeft(version, "0123456789"))
		}
	}
	return ""
}
