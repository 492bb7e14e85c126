package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/tool"
)

const (
	// powerDelay is the time that a job's result has to be stored and sent.
	powerDelay = 5 * time.Second
	// maxPowerWait bounds how far ahead a shutdown may be set.
	maxPowerWait = 365 * 24 * time.Hour
	// windowsWait is the usual warning on Windows.
	windowsWait = 5 * time.Minute
)

// These are variables so that tests cannot reach the host's own programs.
var (
	findPowerProgram = proc.LookPath
	effectiveUser    = os.Geteuid
)

// shutdown is a request to take the host down.
type shutdown struct {
	reboot bool
	// wait counts unless clock, which is HH:MM, is set.
	wait  time.Duration
	clock string
	// message is for Windows.
	message string
}

func powerFunctions() []registry.Function {
	windows := []function.Param{
		{Name: "timeout", Type: function.Int, Help: "On Windows, the minutes to wait; by default 5."},
		{Name: "in_seconds", Type: function.Bool, Help: "On Windows, take timeout as seconds."},
		{Name: "message", Help: "On Windows, a message for those who are signed in."},
		{Name: "force_close", Type: function.Bool, Default: value.Bool(true), Help: "On Windows, close programs without asking. Only True is supported."},
	}
	takeDown := func(name, help string, reboot bool) registry.Function {
		f := define(name, help+", no sooner than 5 seconds after the job ends.", func(ctx context.Context, call *registry.Call) (value.Value, error) {
			request, err := readShutdown(call, runtime.GOOS)
			if err != nil {
				return nil, err
			}
			request.reboot = reboot
			return request.start(ctx, call.Tree)
		}, function.Param{Name: "at_time", Help: "When: now, a number of minutes, or HH:MM (not on Windows)."})
		f.Options = windows
		return f
	}
	return []registry.Function{
		takeDown("system.reboot", "Restart the host", true),
		takeDown("system.shutdown", "Shut the host down and turn it off", false),
		takeDown("system.poweroff", "Turn the host off, as system.shutdown does", false),
	}
}

func readShutdown(call *registry.Call, goos string) (shutdown, error) {
	request := shutdown{message: call.Text("message")}
	when, amount, unit := call.Text("at_time"), call.Int("timeout"), time.Minute
	_, notClock := time.Parse("15:04", when)
	switch {
	case goos != "windows" && (call.Has("timeout") || call.Has("in_seconds") || call.Has("message") || call.Has("force_close")):
		return request, errors.New("timeout, in_seconds, message and force_close are for Windows: use at_time")
	case !call.Bool("force_close"):
		return request, errors.New("force_close=False is not supported, as a delayed shutdown always closes programs: leave it out")
	case call.Has("at_time") && call.Has("timeout"):
		return request, errors.New("give at_time or timeout, not both")
	case notClock == nil && goos != "windows":
		request.clock = fmt.Sprintf("%05s", when)
	case call.Has("at_time") && when != "now":
		var err error
		if amount, err = strconv.ParseInt(when, 10, 64); err != nil {
			return request, errors.New("at_time must be now, a number of minutes, or (not on Windows) a time such as 23:30")
		}
	case goos == "windows" && !call.Has("at_time") && !call.Has("timeout"):
		amount = int64(windowsWait / unit)
	}
	if call.Bool("in_seconds") {
		unit = time.Second
	}
	if amount < 0 || amount > int64(maxPowerWait/unit) {
		return request, errors.New("the wait must be from 0 to a year")
	}
	request.wait = time.Duration(amount) * unit
	return request, nil
}

// command returns the program and arguments that carry the request out.
func (s shutdown) command(goos string) ([]string, error) {
	program, err := findPowerProgram("shutdown")
	mode, plain := "-h", "poweroff"
	switch {
	case s.reboot:
		mode, plain = "-r", "reboot"
	case goos == "freebsd":
		mode = "-p"
	case goos == "windows":
		mode = "-s"
	}
	if goos == "windows" {
		argv := []string{program, "/" + mode[1:], "/t", fmt.Sprint(int64(max(s.wait, powerDelay).Seconds())), "/f"}
		if s.message != "" {
			argv = append(argv, "/c", s.message)
		}
		return argv, err
	}
	when := "now"
	if s.wait > 0 {
		when = fmt.Sprintf("+%d", int64(s.wait.Minutes()))
	}
	if when = cmp.Or(s.clock, when); err != nil && when == "now" { // BusyBox has no shutdown.
		program, err = findPowerProgram(plain)
		return []string{program}, err
	}
	return []string{program, mode, when}, err
}

func (s shutdown) start(ctx context.Context, tree *proc.Tree) (value.Value, error) {
	argv, err := s.command(runtime.GOOS)
	if err != nil {
		return nil, err
	}
	if runtime.GOOS == "windows" { // There the system keeps the timer.
		_, err := tool.Query(ctx, tree, argv...)
		return value.Bool(true), err
	}
	// No one will see the program fail, so the usual cause is ruled out now.
	if effectiveUser() != 0 {
		return nil, errors.New("only root can take the host down: run the minion as root")
	}
	sleep, err := proc.LookPath("sleep")
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	// The wait is in a process of its own, since `minion call` ends with its
	// job. The script is fixed: the command reaches it as arguments.
	_, err = proc.NewRunner(proc.Options{}).StartDetached(proc.Command{Dir: "/", Argv: append([]string{
		"/bin/sh", "-c", `"$1" "$2" && shift 2 && exec "$@"`, "sh", sleep, fmt.Sprint(powerDelay.Seconds()),
	}, argv...)})
	return value.TextOrBytes(fmt.Sprintf("%s starts in %s", strings.Join(argv, " "), powerDelay)), err
}
