package grains

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"brine/internal/value"
)

func addDistribution(grains *value.Map, host files) {
	info := parseAssignments(host.read("etc/os-release", "usr/lib/os-release"))
	lsb := parseAssignments(host.read("etc/lsb-release"))
	system := release{
		fullName: strings.TrimSpace(cmp.Or(info["NAME"], lsb["DISTRIB_ID"], "Linux")),
		version:  cmp.Or(info["VERSION_ID"], lsb["DISTRIB_RELEASE"]),
	}
	id := cmp.Or(info["ID"], strings.ToLower(lsb["DISTRIB_ID"]))
	system.os = osName(id, system.fullName)
	system.family = cmp.Or(osFamily(id+" "+info["ID_LIKE"]), system.os)
	switch system.fullName {
	case "openSUSE Leap":
		system.fullName = "Leap"
	case "CentOS Linux":
		// Its os-release has the major version alone.
		words := strings.Fields(host.read("etc/centos-release"))
		if at := slices.IndexFunc(words, startsWithDigit); at >= 0 {
			system.version = words[at]
		}
	}
	addRelease(grains, system)

	longCodename, stated := info["VERSION_CODENAME"]
	if !stated {
		longCodename = info["PRETTY_NAME"]
	}
	longCodename = cmp.Or(lsb["DISTRIB_CODENAME"], longCodename)
	codename := cmp.Or(info["VERSION_CODENAME"], longCodename)
	if !stated && slices.Contains([]string{"rhel", "rocky", "almalinux"}, id) {
		codename = between(info["VERSION"], "(", ")")
	}
	setText(grains, "oscodename", codename)
	setIfKnown(grains, "lsb_distrib_id", cmp.Or(lsb["DISTRIB_ID"], info["NAME"]))
	setIfKnown(grains, "lsb_distrib_release", cmp.Or(lsb["DISTRIB_RELEASE"], info["VERSION_ID"]))
	setIfKnown(grains, "lsb_distrib_codename", longCodename)
	setIfKnown(grains, "lsb_distrib_description", lsb["DISTRIB_DESCRIPTION"])
	if system.family == "Debian" {
		setIfKnown(grains, "osarch", debianArch(host.head("usr/bin/dpkg", elfHeaderSize)))
	}
}

// osName gives Salt's name for a distribution: with some exceptions, its own
// name without the word Linux.
func osName(id, fullName string) string {
	switch id {
	case "rhel":
		return "RedHat"
	case "ol":
		return "OEL"
	case "amzn":
		return "Amazon"
	case "scientific":
		return "ScientificLinux"
	case "alinux":
		return "Alinux"
	case "linuxmint":
		return "Mint"
	case "pop":
		return "Pop"
	}
	if osFamily(id) == "Suse" {
		return "SUSE"
	}
	words := strings.Fields(fullName)
	if len(words) > 1 {
		words = slices.DeleteFunc(words, func(word string) bool { return word == "Linux" || word == "GNU/Linux" })
	}
	return strings.Join(words, " ")
}

// osFamily finds the family among a distribution's id and those it is like.
func osFamily(ids string) string {
	for id := range strings.FieldsSeq(ids) {
		stem, _, _ := strings.Cut(id, "-")
		switch stem {
		case "debian", "ubuntu":
			return "Debian"
		case "rhel", "fedora", "centos", "amzn", "ol", "photon", "altlinux":
			return "RedHat"
		case "suse", "opensuse", "sles", "sled", "sles_sap":
			return "Suse"
		case "arch", "archarm", "manjaro":
			return "Arch"
		case "alpine":
			return "Alpine"
		case "gentoo":
			return "Gentoo"
		}
	}
	return ""
}

// elfHeaderSize covers the fields of an ELF header that debianArch reads.
const elfHeaderSize = 40

// debianArch returns the architecture that a program was built for. The kernel's may differ: a Raspberry Pi often runs
// armhf packages on an aarch64 kernel.
func debianArch(header string) string {
	const (
		classAt, orderAt, machineAt, flagsAt32 = 4, 5, 18, 36
		armHardFloat                           = 0x400
	)
	if len(header) < elfHeaderSize || !strings.HasPrefix(header, "\x7fELF") {
		return ""
	}
	wide, little := header[classAt] == 2, header[orderAt] == 1
	var order binary.ByteOrder = binary.BigEndian
	if little {
		order = binary.LittleEndian
	}
	choose := func(condition bool, yes, no string) string {
		if condition {
			return yes
		}
		return no
	}
	switch order.Uint16([]byte(header[machineAt:])) {
	case 3:
		return "i386"
	case 8:
		return choose(wide, "mips64", "mips") + choose(little, "el", "")
	case 21:
		return choose(little, "ppc64el", "ppc64")
	case 22:
		return "s390x"
	case 40:
		return choose(order.Uint32([]byte(header[flagsAt32:]))&armHardFloat != 0, "armhf", "armel")
	case 62:
		return choose(wide, "amd64", "x32")
	case 183:
		return "arm64"
	case 243:
		return "riscv64"
	case 258:
		return "loong64"
	default:
		return ""
	}
}
