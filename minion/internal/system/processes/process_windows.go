package processes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	// fileTimeUnits is how many of the system's units of time make a second.
	fileTimeUnits = 1e7
	// unixEpoch is the seconds from 1601, where the system counts from, to 1970.
	unixEpoch = 11_644_473_600
	// maxProcessTable bounds the system's list of processes and threads, in words.
	maxProcessTable = 32 << 20
)

func processTable() (map[int]Process, error) {
	for words := 32 << 10; words <= maxProcessTable; words *= 2 {
		buffer := make([]uint64, words)
		next := unsafe.Pointer(&buffer[0])
		err := windows.NtQuerySystemInformation(windows.SystemProcessInformation, next, uint32(8*words), nil)
		if errors.Is(err, windows.STATUS_INFO_LENGTH_MISMATCH) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("list processes: %w", err)
		}
		for table := map[int]Process{}; ; {
			entry := (*windows.SYSTEM_PROCESS_INFORMATION)(next)
			table[int(entry.UniqueProcessID)] = Process{
				PID: int(entry.UniqueProcessID), Parent: int(entry.InheritedFromUniqueProcessID),
				Name:    entry.ImageName.String(),
				Threads: int(entry.NumberOfThreads), Nice: int(entry.BasePriority),
				Created:    max(float64(entry.CreateTime)/fileTimeUnits-unixEpoch, 0),
				UserTime:   float64(entry.UserTime) / fileTimeUnits,
				SystemTime: float64(entry.KernelTime) / fileTimeUnits,
				RSS:        uint64(entry.WorkingSetSize), VMS: uint64(entry.PagefileUsage),
			}
			if entry.NextEntryOffset == 0 {
				return table, nil
			}
			next = unsafe.Add(next, entry.NextEntryOffset)
		}
	}
	return nil, errors.New("the list of processes is too long")
}

func listPIDs(context.Context) ([]int, error) {
	table, err := processTable()
	return slices.Sorted(maps.Keys(table)), err
}

// processReader returns a function that describes a process. What the system
// will not tell stays empty.
func processReader(context.Context) (func(pid int) (Process, error), error) {
	table, err := processTable()
	return func(pid int) (Process, error) {
		found, ok := table[pid]
		if !ok {
			return Process{}, os.ErrProcessDone
		}
		for _, access := range []uint32{windows.PROCESS_VM_READ, 0} {
			handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|access, false, uint32(pid))
			if err == nil {
				found.UID, found.Exe = processOwner(handle), processImage(handle)
				found.Args, found.Cwd = processParameters(handle)
				return found, windows.CloseHandle(handle)
			}
		}
		return found, nil
	}, err
}

func processOwner(handle windows.Handle) (sid string) {
	var token windows.Token
	if windows.OpenProcessToken(handle, windows.TOKEN_QUERY, &token) != nil {
		return ""
	}
	defer token.Close()
	owner, err := token.GetTokenUser()
	if err != nil {
		return ""
	}
	return owner.User.Sid.String()
}

func processImage(handle windows.Handle) string {
	name, size := make([]uint16, windows.MAX_LONG_PATH), uint32(windows.MAX_LONG_PATH)
	if windows.QueryFullProcessImageName(handle, 0, &name[0], &size) != nil {
		return ""
	}
	return windows.UTF16ToString(name[:size])
}

// processParameters reads them from the process's own memory. Its addresses are
// held as numbers, since the garbage collector would take pointers for ours.
func processParameters(handle windows.Handle) (args []string, cwd string) {
	var basic struct {
		_, environmentBlock uintptr
		_                   [4]uintptr
	}
	var parameters uintptr
	if windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basic),
		uint32(unsafe.Sizeof(basic)), nil) != nil ||
		!readMemory(handle, basic.environmentBlock+unsafe.Offsetof(windows.PEB{}.ProcessParameters), &parameters) {
		return nil, ""
	}
	var layout windows.RTL_USER_PROCESS_PARAMETERS
	args, _ = windows.DecomposeCommandLine(readString(handle, parameters+unsafe.Offsetof(layout.CommandLine)))
	return args, readString(handle, parameters+unsafe.Offsetof(layout.CurrentDirectory))
}

func readMemory[T any](handle windows.Handle, address uintptr, into *T) bool {
	return windows.ReadProcessMemory(handle, address, (*byte)(unsafe.Pointer(into)), unsafe.Sizeof(*into), nil) == nil
}

func readString(handle windows.Handle, address uintptr) string {
	var header struct {
		bytes, _ uint16
		text     uintptr
	}
	if !readMemory(handle, address, &header) {
		return ""
	}
	text := make([]uint16, header.bytes/2+1)
	into := (*byte)(unsafe.Pointer(&text[0]))
	if windows.ReadProcessMemory(handle, header.text, into, uintptr(header.bytes), nil) != nil {
		return ""
	}
	return windows.UTF16ToString(text)
}
