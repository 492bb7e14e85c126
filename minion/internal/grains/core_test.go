package grains

import (
	"encoding/binary"
	"maps"
	"net"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"brine/internal/value"
	"brine/internal/value/valuetest"
)

type tree map[string]string

func (t tree) files() files {
	system := fstest.MapFS{}
	for path, text := range t {
		system[path] = &fstest.MapFile{Data: []byte(text)}
	}
	return files{system}
}

func linuxHost(content tree) machine {
	return machine{files: content.files(), hostsFile: "etc/hosts", kernel: "Linux", arch: "x86_64", hostname: "web1"}
}

// wantGrains checks the grains that a JSON map names. Null stands for absent.
func wantGrains(t *testing.T, grains *value.Map, document string) {
	t.Helper()
	for name, want := range valuetest.JSON(t, document).(*value.Map).All() {
		got, found := grains.Lookup(name)
		if !found {
			got = value.None{}
		}
		if !value.Equal(got, want) {
			t.Errorf("%s is %s, want %s", name, value.Repr(got), value.Repr(want))
		}
	}
}

// osRelease takes its lines with semicolons between.
func osRelease(lines string) tree {
	return tree{"etc/os-release": strings.ReplaceAll(lines, ";", "\n")}
}

func (t tree) with(path, text string) tree {
	t[path] = text
	return t
}

func TestDistributions(t *testing.T) {
	for name, test := range map[string]struct {
		files tree
		want  string
	}{
		"Debian": {osRelease(`NAME="Debian GNU/Linux";VERSION_ID="12";VERSION_CODENAME=bookworm;ID=debian`),
			`{"os":"Debian","os_family":"Debian","osfullname":"Debian GNU/Linux","osfinger":"Debian-12","osrelease":"12",
			"osrelease_info":[12],"osmajorrelease":12,"oscodename":"bookworm","lsb_distrib_codename":"bookworm"}`},
		"Debian unstable": {osRelease(`NAME="Debian GNU/Linux";VERSION_CODENAME=sid;ID=debian`),
			`{"os":"Debian","osrelease":"","osmajorrelease":null,"osfinger":null,"oscodename":"sid"}`},
		"Ubuntu": {osRelease(`NAME="Ubuntu";VERSION_ID="22.04";VERSION_CODENAME=jammy;ID=ubuntu;ID_LIKE=debian`).
			with("etc/lsb-release", "DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE=22.04\nDISTRIB_DESCRIPTION=\"Ubuntu 22.04.4 LTS\"\n"),
			`{"os":"Ubuntu","os_family":"Debian","osfinger":"Ubuntu-22.04","osrelease":"22.04","osrelease_info":[22,4],
			"oscodename":"jammy","lsb_distrib_id":"Ubuntu","lsb_distrib_description":"Ubuntu 22.04.4 LTS"}`},
		"Mint": {osRelease(`NAME="Linux Mint";VERSION_ID="21.3";ID=linuxmint;ID_LIKE="ubuntu debian"`),
			`{"os":"Mint","os_family":"Debian","osfinger":"Linux Mint-21"}`},
		"Raspbian": {osRelease(`NAME="Raspbian GNU/Linux";VERSION_ID="11";ID=raspbian;ID_LIKE=debian`),
			`{"os":"Raspbian","os_family":"Debian","osfinger":"Raspbian-11"}`},
		"RHEL": {osRelease(`NAME="Red Hat Enterprise Linux";VERSION="9.3 (Plow)";ID="rhel";ID_LIKE="fedora";VERSION_ID="9.3"`),
			`{"os":"RedHat","os_family":"RedHat","osfinger":"Red Hat Enterprise Linux-9","osrelease":"9.3","oscodename":"Plow","osarch":"x86_64"}`},
		"Rocky": {osRelease(`NAME="Rocky Linux";VERSION="9.4 (Blue Onyx)";ID="rocky";ID_LIKE="rhel centos fedora";VERSION_ID="9.4"`),
			`{"os":"Rocky","os_family":"RedHat","osfinger":"Rocky Linux-9","oscodename":"Blue Onyx"}`},
		"AlmaLinux": {osRelease(`NAME="AlmaLinux";VERSION="8.9 (Midnight Oncilla)";ID="almalinux";ID_LIKE="rhel";VERSION_ID="8.9"`),
			`{"os":"AlmaLinux","os_family":"RedHat","osfinger":"AlmaLinux-8","oscodename":"Midnight Oncilla"}`},
		"CentOS 7": {osRelease(`NAME="CentOS Linux";ID="centos";VERSION_ID="7";PRETTY_NAME="CentOS Linux 7 (Core)"`).
			with("etc/centos-release", "CentOS Linux release 7.9.2009 (Core)\n"),
			`{"os":"CentOS","os_family":"RedHat","osfinger":"CentOS Linux-7","osrelease_info":[7,9,2009],"oscodename":"CentOS Linux 7 (Core)"}`},
		"CentOS Stream": {osRelease(`NAME="CentOS Stream";ID="centos";VERSION_ID="9"`),
			`{"os":"CentOS Stream","os_family":"RedHat","osfinger":"CentOS Stream-9"}`},
		"Fedora": {osRelease(`NAME="Fedora Linux";ID=fedora;VERSION_ID=40;VERSION_CODENAME="";PRETTY_NAME="Fedora Linux 40"`),
			`{"os":"Fedora","os_family":"RedHat","osfinger":"Fedora Linux-40","oscodename":""}`},
		"Amazon": {osRelease(`NAME="Amazon Linux";ID="amzn";VERSION_ID="2023"`),
			`{"os":"Amazon","os_family":"RedHat","osfinger":"Amazon Linux-2023"}`},
		"Oracle": {osRelease(`NAME="Oracle Linux Server";ID="ol";VERSION_ID="9.3"`),
			`{"os":"OEL","os_family":"RedHat","osfinger":"Oracle Linux Server-9"}`},
		"SLES": {osRelease(`NAME="SLES";VERSION_ID="15.5";ID="sles";PRETTY_NAME="SUSE Linux Enterprise Server 15 SP5"`),
			`{"os":"SUSE","os_family":"Suse","osfinger":"SLES-15","oscodename":"SUSE Linux Enterprise Server 15 SP5"}`},
		"Leap": {osRelease(`NAME="openSUSE Leap";ID="opensuse-leap";VERSION_ID="15.6"`),
			`{"os":"SUSE","os_family":"Suse","osfullname":"Leap","osfinger":"Leap-15"}`},
		"Tumbleweed": {osRelease(`NAME="openSUSE Tumbleweed";# VERSION="1";ID="opensuse-tumbleweed";VERSION_ID="20240601"`),
			`{"os":"SUSE","osfullname":"openSUSE Tumbleweed","osmajorrelease":20240601}`},
		"Alpine": {osRelease(`NAME="Alpine Linux";ID=alpine;VERSION_ID=3.21.0_rc1`),
			`{"os":"Alpine","os_family":"Alpine","osfinger":"Alpine Linux-3","osrelease_info":[3,21,"0_rc1"]}`},
		"Arch": {tree{"usr/lib/os-release": "NAME='Arch Linux'\r\nID=arch\r\n"},
			`{"os":"Arch","os_family":"Arch","osfullname":"Arch Linux","osrelease":""}`},
		"Manjaro": {osRelease(`NAME="Manjaro Linux";ID=manjaro;ID_LIKE=arch`).with("etc/lsb-release", "DISTRIB_RELEASE=24.0.1"),
			`{"os":"Manjaro","os_family":"Arch","osrelease":"24.0.1"}`},
		"unknown":       {osRelease(`NAME="My \"Own\" Linux";ID=own`), `{"os":"My \"Own\"","os_family":"My \"Own\""}`},
		"no os-release": {tree{}, `{"os":"Linux","os_family":"Linux","osrelease":"","cpu_model":"Unknown","mem_total":0}`},
	} {
		t.Run(name, func(t *testing.T) { wantGrains(t, coreGrains(linuxHost(test.files)), test.want) })
	}
}

func elfHeader(class byte, processor uint16, flags uint32) string {
	header := make([]byte, elfHeaderSize)
	copy(header, []byte{0x7f, 'E', 'L', 'F', class, 1})
	binary.LittleEndian.PutUint16(header[18:], processor)
	binary.LittleEndian.PutUint32(header[36:], flags)
	return string(header)
}

func TestDebianArchIsThatOfThePackages(t *testing.T) {
	for want, dpkg := range map[string]string{
		"amd64": elfHeader(2, 62, 0), "i386": elfHeader(1, 3, 0), "arm64": elfHeader(2, 183, 0),
		"armhf": elfHeader(1, 40, 0x5000400), "armel": elfHeader(1, 40, 0x5000200), "ppc64el": elfHeader(2, 21, 0),
		"x86_64": "#!/bin/sh",
	} {
		grains := coreGrains(linuxHost(osRelease("ID=debian").with("usr/bin/dpkg", dpkg)))
		wantGrains(t, grains, `{"cpuarch":"x86_64","osarch":"`+want+`"}`)
	}
}

func TestLinuxFacts(t *testing.T) {
	firmware := func(vendor, product string) tree {
		return tree{"sys/class/dmi/id/sys_vendor": vendor + "\n", "sys/class/dmi/id/product_name": product + "\n"}
	}
	const processor = "processor\t: 0\nvendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel name\t: AMD EPYC: 7763\nflags\t\t: fpu hypervisor\n\n"
	for _, test := range []struct {
		files tree
		want  string
	}{
		{tree{"proc/cpuinfo": processor + processor}, `{"num_cpus":2,"cpu_model":"AMD EPYC: 7763","cpu_flags":["fpu","hypervisor"],"virtual":"virtual"}`},
		{tree{"proc/meminfo": "MemTotal:  8148276 kB\nMemFree: 1 kB\nSwapTotal: 1048572 kB\n"}, `{"mem_total":7957,"swap_total":1023}`},
		{tree{"var/lib/dbus/machine-id": "0123abcd\n"}, `{"machine_id":"0123abcd","init":"unknown","systemd":null}`},
		{tree{"run/systemd/system/a": "", "usr/lib/x86_64-linux-gnu/systemd/libsystemd-shared-252.so": ""},
			`{"init":"systemd","systemd":{"version":"252","features":""}}`},
		{tree{"usr/lib64/systemd/libsystemd-shared-255.4-1.fc40.so": ""}, `{"systemd":{"version":"255","features":""}}`},
		{tree{"proc/1/cmdline": "init [2]\x00", "sbin/init": "\x00SysVinit\x00"}, `{"init":"sysvinit"}`},
		{tree{"proc/1/cmdline": "/usr/bin/python3\x00/usr/bin/supervisord\x00-n\x00"}, `{"init":"supervisord"}`},
		{tree{"proc/device-tree/model": "Raspberry Pi 4\x00"}, `{"productname":"Raspberry Pi 4"}`},
		{firmware("Dell Inc.", "PowerEdge R650"), `{"manufacturer":"Dell Inc.","productname":"PowerEdge R650","virtual":"physical","virtual_subtype":null}`},
		{firmware("QEMU", "Standard PC"), `{"virtual":"kvm"}`},
		{firmware("VMware, Inc.", "VMware7,1"), `{"virtual":"VMware"}`},
		{firmware("Microsoft Corporation", "Surface Pro"), `{"virtual":"physical"}`},
		{firmware("Amazon EC2", "m5.large"), `{"virtual":"Nitro","virtual_subtype":"Amazon EC2 (m5.large)"}`},
		{firmware("Amazon EC2", "m5.metal"), `{"virtual":"physical"}`},
		{firmware("QEMU", "Standard PC").with(".dockerenv", ""), `{"virtual":"container","virtual_subtype":"Docker"}`},
		{tree{"run/systemd/container": "lxc\n"}, `{"virtual":"container","virtual_subtype":"LXC"}`},
		{tree{"sys/devices/system/clocksource/clocksource0/available_clocksource": "kvm-clock tsc"}, `{"virtual":"kvm"}`},
	} {
		wantGrains(t, coreGrains(linuxHost(test.files)), test.want)
	}
}

func TestOtherSystems(t *testing.T) {
	const plist = "<dict>\n<key>ProductName</key>\n\t<string>macOS</string>\n<key>ProductVersion</key>\n\t<string>14.5</string>\n</dict>"
	none := tree{}.files()
	windows := func(product string, build int) machine {
		return machine{files: none, kernel: "Windows", product: product, build: build}
	}
	for _, test := range []struct {
		host machine
		want string
	}{
		{machine{files: none, kernel: "FreeBSD", kernelRelease: "14.1-RELEASE-p2", arch: "amd64", hardware: hardware{cpus: 4, memory: 2 << 30}},
			`{"os":"FreeBSD","os_family":"FreeBSD","osrelease":"14.1","osfinger":"FreeBSD-14","osarch":"amd64","num_cpus":4,"mem_total":2048}`},
		{machine{files: tree{"bin/freebsd-version": "#!/bin/sh\nUSERLAND_VERSION=\"13.3-RELEASE\"\n"}.files(),
			kernel: "FreeBSD", kernelRelease: "14.1-RELEASE", hardware: hardware{jailed: true}},
			`{"osrelease":"13.3","virtual":"virtual","virtual_subtype":"jail"}`},
		{machine{files: tree{"System/Library/CoreServices/SystemVersion.plist": plist}.files(), kernel: "Darwin"},
			`{"os":"MacOS","os_family":"MacOS","osfullname":"macOS 14.5","osrelease_info":[14,5],"osfinger":"macOS 14.5-14","init":"launchd"}`},
		{windows("Windows Server 2022 Datacenter", 20348),
			`{"os":"Windows","osfullname":"Microsoft Windows Server 2022 Datacenter","osrelease":"2022Server",
			"osrelease_info":[2022,""],"osfinger":"Windows-2022Server","osmajorrelease":2022,"init":"Windows"}`},
		{windows("Windows Server 2012 R2 Standard", 9600), `{"osrelease":"2012ServerR2","osrelease_info":[2012,2]}`},
		{windows("Windows 10 Pro", 19045), `{"osrelease":"10","osfinger":"Windows-10"}`},
		{windows("Windows 10 Pro", 22631), `{"osrelease":"11","osfullname":"Microsoft Windows 11 Pro"}`},
	} {
		wantGrains(t, coreGrains(test.host), test.want)
	}
}

func addrs(texts ...string) []netip.Addr {
	var parsed []netip.Addr
	for _, text := range texts {
		parsed = append(parsed, netip.MustParseAddr(text))
	}
	return parsed
}

func TestNetworkGrains(t *testing.T) {
	host := linuxHost(tree{})
	host.interfaces = []netInterface{
		{"eth0", "02:00:00:00:00:01", addrs("fe80::1", "10.0.0.10", "10.0.0.9")},
		{"tun0", "", addrs("10.0.0.9")},
		{"eth1", "02:00:00:00:00:02", nil},
	}
	wantGrains(t, coreGrains(host), `{"ipv4":["10.0.0.9","10.0.0.10"],"ipv6":["fe80::1"],
		"ip_interfaces":{"eth0":["10.0.0.10","10.0.0.9","fe80::1"],"tun0":["10.0.0.9"],"eth1":[]},
		"ip4_interfaces":{"eth0":["10.0.0.10","10.0.0.9"],"tun0":["10.0.0.9"],"eth1":[]},
		"ip6_interfaces":{"eth0":["fe80::1"],"tun0":[],"eth1":[]},
		"hwaddr_interfaces":{"eth0":"02:00:00:00:00:01","eth1":"02:00:00:00:00:02"}}`)
}

func TestThisMachine(t *testing.T) {
	grains := coreGrains(thisMachine())
	if kernel, _ := grains.Get("kernel"); !strings.EqualFold(value.Str(kernel), runtime.GOOS) {
		t.Errorf("kernel is %v", kernel)
	}
	hostname, _ := os.Hostname()
	wantGrains(t, grains, `{"nodename":"`+hostname+`","saltversion":"3006.0","saltversioninfo":[3006,0]}`)
	for _, name := range []string{"num_cpus", "mem_total"} {
		if number, _ := grains.Get(name); number.(value.Int) <= 0 {
			t.Errorf("%s is %v", name, number)
		}
	}
}

func TestAddressesAgreeWithTheStandardLibrary(t *testing.T) {
	links, err := net.Interfaces()
	if err != nil {
		t.Skip(err)
	}
	got, want := addrsByIndex(links), askEachInterface(links)
	if !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		if _, err := Open(Options{ID: "web1"}); err != nil {
			b.Fatal(err)
		}
	}
}

// FuzzSystemFiles checks that no content of a system file stops a minion from
// sending its grains.
func FuzzSystemFiles(f *testing.F) {
	f.Add("NAME=\"CentOS Linux\"\nID=debian\nVERSION_ID=1.x\nMemTotal: 1 kB\n10.0.0.1 web1.\xff web1\nflags: a\n")
	f.Add(elfHeader(1, 40, 0) + "\nID=debian")
	f.Fuzz(func(t *testing.T, text string) {
		content := tree{}
		for _, path := range []string{
			"etc/os-release", "etc/lsb-release", "etc/centos-release", "etc/hosts", "usr/bin/dpkg", "proc/cpuinfo",
			"proc/meminfo", "proc/1/cmdline", "bin/freebsd-version", "System/Library/CoreServices/SystemVersion.plist",
		} {
			content[path] = text
		}
		host := linuxHost(content)
		host.product = text
		for _, host.kernel = range []string{"Linux", "FreeBSD", "Darwin", "Windows"} {
			grains := coreGrains(host).Set("name", localName(host).grains())
			packed, _ := value.Pack(grains)
			if back, err := value.Unpack(packed); err != nil || !value.Equal(back, grains) {
				t.Fatalf("the grains of %s do not survive packing: %v", host.kernel, err)
			}
		}
	})
}
