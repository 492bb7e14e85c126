package host

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/mem"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

// cpuTime is the time that a processor has spent, in any one unit.
type cpuTime struct {
	idle, total float64
}

func resourceFunctions() []registry.Function {
	return []registry.Function{
		define("ps.cpu_percent", "Return how busy the processors are over an interval, in percent.", runCPUPercent,
			function.Param{Name: "interval", Type: function.Number, Default: value.Float(0.1), Help: "Seconds to measure for."},
			function.Param{Name: "per_cpu", Type: function.Bool, Help: "Return a figure for each processor."}),
		readOnly("ps.num_cpus", "Return the number of logical processors that are online.", func(ctx context.Context, _ *registry.Call) (value.Value, error) {
			online, err := onlineCPUs(ctx)
			return value.Int(online), err
		}),
		readOnly("ps.virtual_memory", "Return the size and use of memory, in bytes.", runVirtualMemory),
		readOnly("ps.swap_memory", "Return the size and use of swap, in bytes.", runSwapMemory),
		readOnly("ps.boot_time", "Return when the host started, in seconds since 1970.", runBootTime,
			function.Param{Name: "time_format", Help: "Return local time in this strftime format, such as %Y-%m-%d."}),
	}
}

func runCPUPercent(ctx context.Context, call *registry.Call) (value.Value, error) {
	perCPU := call.Bool("per_cpu")
	before, err := cpuTimes(ctx, perCPU)
	if err == nil {
		err = pause(ctx, call.Number("interval"))
	}
	if err != nil {
		return nil, err
	}
	after, err := cpuTimes(ctx, perCPU)
	if err != nil {
		return nil, err
	}
	if len(after) != len(before) {
		return nil, errors.New("the number of processors changed meanwhile: try again")
	}
	return busyShare(before, after, perCPU), nil
}

func busyShare(before, after []cpuTime, perCPU bool) value.Value {
	var all cpuTime
	each := value.NewList()
	for i := range after {
		idle, total := after[i].idle-before[i].idle, after[i].total-before[i].total
		each.Items = append(each.Items, percent(total-idle, total))
		all = cpuTime{all.idle + idle, all.total + total}
	}
	if perCPU {
		return each
	}
	return percent(all.total-all.idle, all.total)
}

func runVirtualMemory(ctx context.Context, _ *registry.Call) (value.Value, error) {
	m, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return nil, err
	}
	report := value.NewMap().Set("total", count(m.Total)).Set("available", count(m.Available)).
		Set("percent", percent(float64(m.Total)-float64(m.Available), float64(m.Total))).Set("used", count(m.Used)).Set("free", count(m.Free))
	if runtime.GOOS == "windows" {
		return report, nil
	}
	report.Set("active", count(m.Active)).Set("inactive", count(m.Inactive))
	if runtime.GOOS != "darwin" {
		report.Set("buffers", count(m.Buffers)).Set("cached", count(m.Cached))
	}
	if runtime.GOOS != "linux" {
		return report.Set("wired", count(m.Wired)), nil
	}
	return report.Set("shared", count(m.Shared)).Set("slab", count(m.Slab)), nil
}

func runSwapMemory(ctx context.Context, _ *registry.Call) (value.Value, error) {
	m, err := mem.SwapMemoryWithContext(ctx)
	if err != nil {
		return nil, err
	}
	return value.NewMap().Set("total", count(m.Total)).Set("used", count(m.Used)).Set("free", count(m.Free)).
		Set("percent", percent(float64(m.Used), float64(m.Total))).Set("sin", count(m.Sin)).Set("sout", count(m.Sout)), nil
}

func runBootTime(_ context.Context, call *registry.Call) (value.Value, error) {
	boot, err := bootTime()
	if err != nil || call.Text("time_format") == "" {
		return value.Int(boot.Unix()), err
	}
	text, err := strftime(call.Text("time_format"), boot)
	return value.TextOrBytes(text), err
}

func strftime(format string, t time.Time) (string, error) {
	layouts := map[string]string{
		"Y": "2006", "y": "06", "m": "01", "d": "02", "e": "_2", "j": "002", "H": "15", "I": "03", "M": "04", "S": "05",
		"p": "PM", "a": "Mon", "A": "Monday", "b": "Jan", "B": "January", "z": "-0700", "Z": "MST", "%": "%",
		"F": time.DateOnly, "T": time.TimeOnly, "X": time.TimeOnly, "R": "15:04", "D": "01/02/06", "x": "01/02/06", "c": time.ANSIC,
	}
	var text strings.Builder
	for {
		plain, rest, found := strings.Cut(format, "%")
		text.WriteString(plain)
		if !found {
			return text.String(), nil
		}
		code := rest[:min(1, len(rest))]
		if layout, ok := layouts[code]; ok {
			text.WriteString(t.Format(layout))
		} else if code == "s" {
			text.WriteString(strconv.FormatInt(t.Unix(), 10))
		} else {
			return "", fmt.Errorf("%q is not supported in time_format: use codes such as %%Y-%%m-%%d %%H:%%M:%%S", "%"+code)
		}
		format = rest[1:]
	}
}
