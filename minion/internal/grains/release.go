package grains

import (
	"cmp"
	"strconv"
	"strings"

	"brine/internal/value"
)

// firstWindows11Build tells 11 from 10, which the registry calls them both.
const firstWindows11Build = 22000

// release names an operating system.
type release struct {
	os, family, fullName, version string
}

func addRelease(grains *value.Map, system release) {
	setText(grains, "os", system.os)
	setText(grains, "os_family", system.family)
	setText(grains, "osfullname", system.fullName)
	setText(grains, "osrelease", system.version)
	if system.version == "" {
		return
	}
	parts := strings.Split(system.version, ".")
	info := versionInfo(parts)
	grains.Set("osrelease_info", info)
	name, version := system.fullName, parts[0]
	if major, ok := info.Items[0].(value.Int); ok {
		grains.Set("osmajorrelease", major)
	}
	switch system.os {
	case "Debian", "Raspbian":
		name = system.os
	case "Ubuntu", "Pop":
		version = system.version
	case "Windows":
		name, version = system.os, system.version
	}
	setText(grains, "osfinger", name+"-"+version)
}

func versionInfo(parts []string) *value.List {
	info := value.TextList(parts)
	for i, part := range parts {
		if number, err := strconv.ParseUint(part, 10, 63); err == nil {
			info.Items[i] = value.Int(number)
		}
	}
	return info
}

func addFreeBSD(grains *value.Map, host machine) {
	// In a jail, or after an update, the programs are not of the kernel's version.
	userland := parseAssignments(host.files.read("bin/freebsd-version"))["USERLAND_VERSION"]
	version, _, _ := strings.Cut(cmp.Or(userland, host.kernelRelease), "-")
	addRelease(grains, release{os: "FreeBSD", family: "FreeBSD", fullName: "FreeBSD", version: version})
	addHardware(grains, host.hardware)
	addVirtual(grains, virtualHardware(host.hardware))
}

func addMacOS(grains *value.Map, host machine) {
	plist := host.files.read("System/Library/CoreServices/SystemVersion.plist")
	property := func(key string) string {
		_, rest, _ := strings.Cut(plist, "<key>"+key+"</key>")
		return between(rest, "<string>", "</string>")
	}
	version := property("ProductVersion")
	fullName := strings.TrimSpace(property("ProductName") + " " + version)
	addRelease(grains, release{os: "MacOS", family: "MacOS", fullName: fullName, version: version})
	setIfKnown(grains, "osbuild", property("ProductBuildVersion"))
	setText(grains, "init", "launchd")
	addHardware(grains, host.hardware)
	addVirtual(grains, virtualHardware(host.hardware))
}

func addWindows(grains *value.Map, host machine) {
	product := host.product
	if host.build >= firstWindows11Build {
		product = strings.Replace(product, "Windows 10", "Windows 11", 1)
	}
	number, revision := "Unknown", ""
	for word := range strings.FieldsSeq(product) {
		if word == "R2" {
			revision = word
		} else if number == "Unknown" && startsWithDigit(word) {
			number = word
		}
	}
	server := strings.Contains(product, "Server")
	version := number
	if server {
		version += "Server" + revision
	}
	fullName := "Microsoft " + strings.TrimPrefix(product, "Microsoft ")
	addRelease(grains, release{os: "Windows", family: "Windows", fullName: fullName, version: version})
	if server {
		info := versionInfo([]string{number, strings.TrimPrefix(revision, "R")})
		grains.Set("osrelease_info", info)
		if year, ok := info.Items[0].(value.Int); ok {
			grains.Set("osmajorrelease", year)
		}
	}
	setText(grains, "init", "Windows")
	addHardware(grains, host.hardware)
	addVirtual(grains, virtualHardware(host.hardware))
}

func startsWithDigit(word string) bool { return word != "" && '0' <= word[0] && word[0] <= '9' }
