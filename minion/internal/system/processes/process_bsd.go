//go:build darwin || freebsd

package host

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
func processReader(ctx context.Context) (func(pid int) (process, error), error) {
	return func(pid int) (process, error) {
		p, err := psprocess.NewProcessWithContext(ctx, int32(pid))
		if err != nil {
			return process{}, err
		}
		found := process{pid: pid}
		found.name, _ = p.NameWithContext(ctx)
		found.args, _ = p.CmdlineSliceWithContext(ctx)
		found.exe, _ = p.ExeWithContext(ctx)
		found.cwd, _ = p.CwdWithContext(ctx)
		parent, _ := p.PpidWithContext(ctx)
		threads, _ := p.NumThreadsWithContext(ctx)
		nice, _ := p.NiceWithContext(ctx)
		created, _ := p.CreateTimeWithContext(ctx)
		found.parent, found.threads, found.nice, found.created = int(parent), int(threads), int(nice), float64(created)/1000
		if uids, _ := p.UidsWithContext(ctx); len(uids) > 0 {
			found.uid = strconv.FormatUint(uint64(uids[0]), 10)
		}
		if times, err := p.TimesWithContext(ctx); err == nil {
			found.userTime, found.systemTime = times.User, times.System
		}
		if memory, err := p.MemoryInfoWithContext(ctx); err == nil {
			found.rss, found.vms = memory.RSS, memory.VMS
		}
		// On macOS the library would run ps for this, behind the reaper's back.
		if runtime.GOOS == "freebsd" {
			if states, err := p.StatusWithContext(ctx); err == nil && len(states) > 0 {
				found.status = states[0]
				if name, ok := map[string]string{"sleep": "sleeping", "stop": "stopped", "wait": "waiting", "lock": "locked"}[states[0]]; ok {
					found.status = name
				}
			}
		}
		return found, nil
	}, nil
}
