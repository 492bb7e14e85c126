package grains

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

func probeSystem() machine {
	const (
		versionKey     = `SOFTWARE\Microsoft\Windows NT\CurrentVersion`
		environmentKey = `SYSTEM\CurrentControlSet\Control\Session Manager\Environment`
	)
	version := windows.RtlGetVersion()
	number := fmt.Sprintf("%d.%d.%d", version.MajorVersion, version.MinorVersion, version.BuildNumber)
	root := cmp.Or(os.Getenv("SystemRoot"), `C:\Windows`)
	return machine{
		files:         files{os.DirFS(root)},
		hostsFile:     "System32/drivers/etc/hosts",
		kernel:        "Windows",
		kernelRelease: number,
		kernelVersion: number,
		arch:          registryText(environmentKey, "PROCESSOR_ARCHITECTURE"),
		domain:        dnsDomain(),
		product:       registryText(versionKey, "ProductName"),
		build:         int(version.BuildNumber),
		shell:         cmp.Or(os.Getenv("COMSPEC"), root+`\system32\cmd.exe`),
		hardware:      probeHardware(),
	}
}

func probeHardware() hardware {
	const systemKey = `HARDWARE\DESCRIPTION\System`
	parts := hardware{
		cpuModel:     registryText(systemKey+`\CentralProcessor\0`, "ProcessorNameString"),
		cpus:         int(windows.GetActiveProcessorCount(windows.ALL_PROCESSOR_GROUPS)),
		manufacturer: registryText(systemKey+`\BIOS`, "SystemManufacturer"),
		product:      registryText(systemKey+`\BIOS`, "SystemProductName"),
	}
	// The layout is that of MEMORYSTATUSEX.
	var status struct {
		length, _                uint32
		physical, _, commitLimit uint64
		_                        [4]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	if ok, _, _ := query.Call(uintptr(unsafe.Pointer(&status))); ok != 0 {
		parts.memory = status.physical
		parts.swap = max(status.commitLimit, status.physical) - status.physical
	}
	return parts
}

// dnsDomain returns the primary DNS suffix, which is a local setting.
func dnsDomain() string {
	var buffer [256]uint16
	size := uint32(len(buffer))
	if windows.GetComputerNameEx(windows.ComputerNameDnsDomain, &buffer[0], &size) != nil {
		return ""
	}
	return windows.UTF16ToString(buffer[:])
}

func registryText(path, name string) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE|registry.WOW64_64KEY)
	if err != nil {
		return ""
	}
	defer key.Close()
	text, _, _ := key.GetStringValue(name)
	return strings.TrimSpace(text)
}
