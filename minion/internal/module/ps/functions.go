package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

const processAttributes = "pid, ppid, name, exe, cwd, cmdline, username, status, create_time, nice, num_threads, cpu_times, memory_info"

func processFunctions() []registry.Function {
	pid := function.Param{Name: "pid", Type: function.Int, Required: true, Help: "The process's id."}
	pattern := function.Param{Name: "pattern", Required: true, Help: "Part of the process's name."}
	user := function.Param{Name: "user", Help: "Keep to this user's processes."}
	full := function.Param{Name: "full", Type: function.Bool, Help: "Match the whole command line, not the name."}
	signal := function.Param{Name: "signal", Default: value.Text("15"), Help: "The signal's number or name."}
	return []registry.Function{
		readOnly("ps.get_pid_list", "List the ids of all processes.", func(ctx context.Context, _ *registry.Call) (value.Value, error) {
			pids, err := listPIDs(ctx)
			return pidList(pids), err
		}),
		define("ps.proc_info", "Describe a process.", runProcInfo, pid,
			function.Param{Name: "attrs", Type: function.List, Help: "What to return, from: " + processAttributes + "; by default all."}),
		define("ps.pgrep", "List the ids of the processes that match, or return None.", runPgrep, pattern, user, full,
			function.Param{Name: "pattern_is_regex", Type: function.Bool, Help: "Take the pattern as a regular expression."}),
		define("ps.pkill", "Signal the processes that match, never the minion, and return their ids under killed, or None.", runPkill,
			pattern, user, signal, full),
		define("ps.kill_pid", "Signal one process, and say whether it existed.", runKillPID, pid, signal),
		define("ps.top", "Describe the processes that use the most CPU time over an interval.", runTop,
			function.Param{Name: "num_processes", Type: function.Int, Default: value.Int(5), Help: "How many to return."},
			function.Param{Name: "interval", Type: function.Number, Default: value.Float(3), Help: "Seconds to measure for."}),
	}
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

func (p process) cpuReport() value.Value {
	return value.NewMap().Set("user", value.Float(p.userTime)).Set("system", value.Float(p.systemTime))
}

func (p process) memoryReport() value.Value {
	return value.NewMap().Set("rss", count(p.rss)).Set("vms", count(p.vms))
}

func runProcInfo(ctx context.Context, call *registry.Call) (value.Value, error) {
	pid, err := checkPID(call.Int("pid"))
	if err != nil {
		return nil, err
	}
	read, err := processReader(ctx)
	if err != nil {
		return nil, err
	}
	p, err := read(pid)
	if err != nil {
		return nil, fmt.Errorf("there is no process %d, or it is hidden: %w", pid, err)
	}
	users := call.Tree.Users()
	all := value.NewMap().Set("pid", value.Int(p.pid)).Set("ppid", value.Int(p.parent)).Set("name", textOrNone(p.name)).
		Set("exe", textOrNone(p.exe)).Set("cwd", textOrNone(p.cwd)).Set("cmdline", listOf(p.args, value.TextOrBytes)).
		Set("username", textOrNone(users.UserName(ctx, p.uid))).Set("status", textOrNone(p.status)).
		Set("create_time", value.Float(p.created)).Set("nice", value.Int(p.nice)).Set("num_threads", value.Int(p.threads)).
		Set("cpu_times", p.cpuReport()).Set("memory_info", p.memoryReport())
	if len(call.List("attrs")) == 0 {
		return all, nil
	}
	chosen := value.NewMap()
	for _, name := range call.Texts("attrs") {
		attribute, ok := all.Get(name)
		if !ok {
			return nil, fmt.Errorf("%.40q is not an attribute: choose from %s", name, processAttributes)
		}
		chosen.Set(name, attribute)
	}
	return chosen, nil
}

func newSelection(ctx context.Context, call *registry.Call, compile func(string) (matcher, error)) (selection, error) {
	matches, err := compile(call.Text("pattern"))
	chosen := selection{matches: matches, full: call.Bool("full")}
	// An empty user is an error too: it must not widen the selection.
	if err == nil && call.Has("user") {
		users := call.Tree.Users()
		chosen.uid, err = users.UserID(ctx, strings.TrimSpace(call.Text("user")))
	}
	return chosen, err
}

func runPgrep(ctx context.Context, call *registry.Call) (value.Value, error) {
	compile := substringMatcher
	if call.Bool("pattern_is_regex") {
		compile = regexpMatcher
	}
	chosen, err := newSelection(ctx, call, compile)
	if err != nil {
		return nil, err
	}
	var pids []int
	if err = chosen.each(ctx, func(p process) { pids = append(pids, p.pid) }); pids == nil {
		return value.None{}, err
	}
	return pidList(pids), err
}

func runPkill(ctx context.Context, call *registry.Call) (value.Value, error) {
	chosen, err := newSelection(ctx, call, substringMatcher)
	if err != nil {
		return nil, err
	}
	signal, err := parseSignal(call.Text("signal"))
	if err != nil {
		return nil, err
	}
	killed, err := chosen.kill(ctx, signal)
	if killed == nil {
		return value.None{}, err
	}
	return value.NewMap().Set("killed", pidList(killed)), err
}

func runKillPID(_ context.Context, call *registry.Call) (value.Value, error) {
	pid, err := checkPID(call.Int("pid"))
	if err != nil {
		return nil, err
	}
	signal, err := parseSignal(call.Text("signal"))
	if err != nil {
		return nil, err
	}
	if err = sendSignal(pid, signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return nil, fmt.Errorf("cannot signal process %d: %w", pid, err)
	}
	return value.Bool(err == nil), nil
}

func runTop(ctx context.Context, call *registry.Call) (value.Value, error) {
	most := call.Int("num_processes")
	if most < 1 {
		return nil, errors.New("num_processes must be at least 1")
	}
	all, err := busiest(ctx, call.Number("interval"))
	users := call.Tree.Users()
	return listOf(all[:min(most, int64(len(all)))], func(p process) value.Value {
		command := textOrNone(p.name)
		if len(p.args) > 0 {
			command = listOf(p.args, value.TextOrBytes)
		}
		return value.NewMap().Set("cmd", command).Set("user", textOrNone(users.UserName(ctx, p.uid))).
			Set("status", textOrNone(p.status)).Set("pid", value.Int(p.pid)).Set("create_time", value.Float(p.created)).
			Set("cpu", p.cpuReport()).Set("mem", p.memoryReport())
	}), err
}
