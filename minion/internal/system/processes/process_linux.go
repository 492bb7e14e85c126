package processes

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"brine/minion/internal/system/machine"
	"brine/minion/internal/system/procfs"
)

// maxCommLength is where the kernel cuts a process's name.
const maxCommLength = 15

func listPIDs(context.Context) ([]int, error) { return procfs.PIDs() }

// processReader returns a function that describes a process.
func processReader(context.Context) (func(pid int) (Process, error), error) {
	boot, err := machine.BootTime()
	states := map[string]string{
		"R": "running", "S": "sleeping", "D": "disk-sleep", "T": "stopped", "t": "tracing-stop",
		"Z": "zombie", "X": "dead", "I": "idle", "P": "parked",
	}
	seconds := func(ticks int64) float64 { return float64(ticks) / procfs.TicksPerSecond }
	return func(pid int) (Process, error) {
		stat, err := procfs.ReadStat(pid)
		if err != nil {
			return Process{}, err
		}
		found := Process{
			PID: pid, Parent: stat.Parent, Threads: stat.Threads, Nice: stat.Nice, Name: stat.Name,
			Status:   states[stat.State],
			Created:  seconds(stat.Started) + float64(boot.Unix()),
			UserTime: seconds(stat.UserTime), SystemTime: seconds(stat.SystemTime),
			RSS: stat.ResidentPages * uint64(os.Getpagesize()), VMS: stat.VirtualBytes,
		}
		// What follows may be hidden, or gone by now.
		dir := "/proc/" + strconv.Itoa(pid)
		status, _ := os.ReadFile(dir + "/status")
		found.UID = procfs.Value(string(status), "Uid:")
		found.Exe, _ = os.Readlink(dir + "/exe")
		found.Cwd, _ = os.Readlink(dir + "/cwd")
		if line, _ := os.ReadFile(dir + "/cmdline"); len(line) > 0 {
			found.Args = strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")
			name := filepath.Base(found.Args[0])
			if len(found.Name) == maxCommLength && strings.HasPrefix(name, found.Name) {
				found.Name = name
			}
		}
		return found, nil
	}, err
}
