// Package procfs reads the processes in Linux's /proc.
//
// It does not use github.com/prometheus/procfs, which compiles its regular expressions when the program starts.
// That would add about 95 KB to every idle minion.
package procfs

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
)

// TicksPerSecond is the unit of times in /proc, on every processor that Go supports.
const TicksPerSecond = 100

// Stat is what /proc/PID/stat says of a process.
type Stat struct {
	// Name is cut to 15 bytes, and State is a letter such as R or Z.
	Name, State                           string
	Parent, Group, Session, Nice, Threads int
	// The times are in ticks, and Started counts from boot.
	UserTime, SystemTime, Started int64
	VirtualBytes, ResidentPages   uint64
}

// PIDs returns the ids of all processes, sorted.
func PIDs() ([]int, error) {
	entries, err := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids, err
}

// ReadStat describes one process.
func ReadStat(pid int) (Stat, error) {
	content, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return Stat{}, err
	}
	return parseStat(string(content))
}

// parseStat counts the fields from the last closing bracket, since the name before it may hold any character.
func parseStat(content string) (Stat, error) {
	open, end := strings.IndexByte(content, '('), strings.LastIndexByte(content, ')')
	fields := strings.Fields(content[end+1:])
	if open < 0 || end < open || len(fields) < 22 {
		return Stat{}, errors.New("a process's stat file has an unknown format")
	}
	var failure error
	// The fields have the numbers that proc(5) gives them.
	field := func(number int) int64 {
		parsed, err := strconv.ParseInt(fields[number-3], 10, 64)
		failure = errors.Join(failure, err)
		return parsed
	}
	stat := Stat{
		Name: content[open+1 : end], State: fields[0], Parent: int(field(4)), Group: int(field(5)),
		Session:  int(field(6)),
		UserTime: field(14), SystemTime: field(15), Nice: int(field(19)), Threads: int(field(20)), Started: field(22),
		VirtualBytes: uint64(field(23)), ResidentPages: uint64(field(24)),
	}
	return stat, failure
}

// Value returns the first word after a label, in a file such as /proc/PID/status. It is "" if there is none.
func Value(content, label string) string {
	_, rest, _ := strings.Cut(content, "\n"+label)
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}
