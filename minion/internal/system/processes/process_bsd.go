//go:build darwin || freebsd

package processes

import (
	"context"
	"runtime"
	"slices"
	"strconv"

	psprocess "github.com/shirou/gopsutil/v4/process"
)

func listPIDs(ctx context.Context) ([]int, error) {
	all, err := psprocess.PidsWithContext(ctx)
	pids := make([]int, len(all))
	for i, pid := range all {
		pids[i] = int(pid)
	}
	slices.Sort(pids)
	return pids, err
}

// processReader returns a function that describes a process. What the system
// will not tell stays empty.
func processReader(ctx context.Context) (func(pid int) (Process, error), error) {
	return func(pid int) (Process, error) {
		p, err := psprocess.NewProcessWithContext(ctx, int32(pid))
		if err != nil {
			return Process{}, err
		}
		found := Process{PID: pid}
		found.Name, _ = p.NameWithContext(ctx)
		found.Args, _ = p.CmdlineSliceWithContext(ctx)
		found.Exe, _ = p.ExeWithContext(ctx)
		found.Cwd, _ = p.CwdWithContext(ctx)
		parent, _ := p.PpidWithContext(ctx)
		threads, _ := p.NumThreadsWithContext(ctx)
		nice, _ := p.NiceWithContext(ctx)
		created, _ := p.CreateTimeWithContext(ctx)
		found.Parent, found.Threads, found.Nice = int(parent), int(threads), int(nice)
		found.Created = float64(created) / 1000
		if uids, _ := p.UidsWithContext(ctx); len(uids) > 0 {
			found.UID = strconv.FormatUint(uint64(uids[0]), 10)
		}
		if times, err := p.TimesWithContext(ctx); err == nil {
			found.UserTime, found.SystemTime = times.User, times.System
		}
		if memory, err := p.MemoryInfoWithContext(ctx); err == nil {
			found.RSS, found.VMS = memory.RSS, memory.VMS
		}
		// On macOS the library would run ps for this, behind the reaper's back.
		if runtime.GOOS == "freebsd" {
			if states, err := p.StatusWithContext(ctx); err == nil && len(states) > 0 {
				found.Status = states[0]
				names := map[string]string{"sleep": "sleeping", "stop": "stopped", "wait": "waiting", "lock": "locked"}
				if name, ok := names[states[0]]; ok {
					found.Status = name
				}
			}
		}
		return found, nil
	}, nil
}
