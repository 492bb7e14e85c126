package ps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/processes"
)

const processAttributes = "pid, ppid, name, exe, cwd, cmdline, username, status, create_time, nice, num_threads, " +
	"cpu_times, memory_info"

// pidArgs refuses the numbers that kill(2) takes for a group or for all processes, and those that wrap around to them.
type pidArgs struct {
	PID int `arg:"pid,required" min:"1" max:"2147483647" help:"The process's id."`
}

type infoArgs struct {
	pidArgs
	Attrs []string `arg:"attrs" help:"What to return, from: pid, ppid, name, exe, cwd, cmdline, username, status, create_time, nice, num_threads, cpu_times, memory_info; by default all."`
}

type topArgs struct {
	Count    int64         `arg:"num_processes" default:"5" min:"1" help:"How many to return."`
	Interval time.Duration `arg:"interval" default:"3" max:"3600" help:"Seconds to measure for."`
}

func getPIDList(ctx context.Context, _ *module.Call, _ *function.NoArgs) (value.Value, error) {
	pids, err := processes.PIDs(ctx)
	return pidList(pids), err
}

func pidList(pids []int) value.Value {
	return listOf(pids, func(pid int) value.Value { return value.Int(pid) })
}

func textOrNone(text string) value.Value {
	if text == "" {
		return value.None{}
	}
	return value.TextOrBytes(text)
}

func cpuReport(p processes.Process) value.Value {
	return value.NewMap().Set("user", value.Float(p.UserTime)).Set("system", value.Float(p.SystemTime))
}

func memoryReport(p processes.Process) value.Value {
	return value.NewMap().Set("rss", count(p.RSS)).Set("vms", count(p.VMS))
}

func procInfo(ctx context.Context, call *module.Call, args *infoArgs) (value.Value, error) {
	p, err := processes.Find(ctx, args.PID)
	if err != nil {
		return nil, err
	}
	users := call.Tree.Users()
	all := value.NewMap().Set("pid", value.Int(p.PID)).Set("ppid", value.Int(p.Parent)).
		Set("name", textOrNone(p.Name)).
		Set("exe", textOrNone(p.Exe)).Set("cwd", textOrNone(p.Cwd)).Set("cmdline", value.TextList(p.Args)).
		Set("username", textOrNone(users.UserName(ctx, p.UID))).Set("status", textOrNone(p.Status)).
		Set("create_time", value.Float(p.Created)).Set("nice", value.Int(p.Nice)).
		Set("num_threads", value.Int(p.Threads)).
		Set("cpu_times", cpuReport(p)).Set("memory_info", memoryReport(p))
	if len(args.Attrs) == 0 {
		return all, nil
	}
	chosen := value.NewMap()
	for _, name := range args.Attrs {
		attribute, ok := all.Get(name)
		if !ok {
			return nil, fmt.Errorf("%.40q is not an attribute: choose from %s", name, processAttributes)
		}
		chosen.Set(name, attribute)
	}
	return chosen, nil
}

func top(ctx context.Context, call *module.Call, args *topArgs) (value.Value, error) {
	all, err := busiest(ctx, args.Interval)
	users := call.Tree.Users()
	return listOf(all[:min(args.Count, int64(len(all)))], func(p processes.Process) value.Value {
		command := textOrNone(p.Name)
		if len(p.Args) > 0 {
			command = value.TextList(p.Args)
		}
		return value.NewMap().Set("cmd", command).Set("user", textOrNone(users.UserName(ctx, p.UID))).
			Set("status", textOrNone(p.Status)).Set("pid", value.Int(p.PID)).Set("create_time", value.Float(p.Created)).
			Set("cpu", cpuReport(p)).Set("mem", memoryReport(p))
	}), err
}

// busiest returns the processes by the CPU time they use in an interval, most first.
func busiest(ctx context.Context, interval time.Duration) (all []processes.Process, err error) {
	var everything processes.Selection
	spent := map[int]float64{}
	err = everything.Each(ctx, func(p processes.Process) { spent[p.PID] = p.UserTime + p.SystemTime })
	if err == nil {
		err = pause(ctx, interval)
	}
	if err != nil {
		return nil, err
	}
	err = everything.Each(ctx, func(p processes.Process) {
		spent[p.PID] = p.UserTime + p.SystemTime - spent[p.PID]
		all = append(all, p)
	})
	slices.SortStableFunc(all, func(a, b processes.Process) int { return cmp.Compare(spent[b.PID], spent[a.PID]) })
	return all, err
}
