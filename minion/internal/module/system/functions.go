// Package system has the functions that restart the host or turn it off.
package system

import (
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
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/power"
)

const (
	// maxWait bounds how far ahead a shutdown may be set.
	maxWait = 365 * 24 * time.Hour
	// windowsWait is the usual warning on Windows.
	windowsWait = 5 * time.Minute
)

// Module returns the functions.
func Module() module.Module {
	return newModule(power.Host{OS: runtime.GOOS, UID: os.Geteuid(), LookPath: proc.LookPath})
}

func newModule(host power.Host) module.Module {
	return module.Module{Functions: module.Functions{
		function.Define(function.Spec{
			Name: "system.reboot", Help: "Restart the host, no sooner than 5 seconds after the job ends.",
			Example: "5",
		}, takeDown(host, true)),
		function.Define(function.Spec{
			Name:    "system.shutdown",
			Help:    "Shut the host down and turn it off, no sooner than 5 seconds after the job ends.",
			Example: "23:30",
		}, takeDown(host, false)),
		function.Define(function.Spec{
			Name: "system.poweroff",
			Help: "Turn the host off, as system.shutdown does, no sooner than 5 seconds after the job ends.",
		}, takeDown(host, false)),
	}}
}

type powerArgs struct {
	AtTime     function.Optional[string] `arg:"at_time,evenempty" exclusive:"when" help:"When: now, a number of minutes, or HH:MM (not on Windows)."`
	Timeout    function.Optional[int64]  `arg:"timeout,option,evenempty" exclusive:"when" help:"On Windows, the minutes to wait; by default 5."`
	InSeconds  function.Optional[bool]   `arg:"in_seconds,option" help:"On Windows, take timeout as seconds."`
	Message    function.Optional[string] `arg:"message,option" help:"On Windows, a message for those who are signed in."`
	ForceClose function.Optional[bool]   `arg:"force_close,option" default:"true" help:"On Windows, close programs without asking. Only True is supported."`
}

func takeDown(host power.Host, reboot bool) func(context.Context, *module.Call, *powerArgs) (value.Value, error) {
	return func(ctx context.Context, call *module.Call, args *powerArgs) (value.Value, error) {
		request, err := args.request(host.OS, reboot)
		if err != nil {
			return nil, err
		}
		argv, err := host.Start(ctx, call.Tree, request)
		if host.OS == "windows" {
			return value.Bool(true), err
		}
		return value.TextOrBytes(fmt.Sprintf("%s starts in %s", strings.Join(argv, " "), power.Delay)), err
	}
}

func (a *powerArgs) request(goos string, reboot bool) (power.Request, error) {
	request := power.Request{Reboot: reboot, Message: a.Message.Value}
	when, amount, unit := a.AtTime.Value, a.Timeout.Value, time.Minute
	_, notClock := time.Parse("15:04", when)
	switch {
	case goos != "windows" && (a.Timeout.Given || a.InSeconds.Given || a.Message.Given || a.ForceClose.Given):
		return request, errors.New("timeout, in_seconds, message and force_close are for Windows: use at_time")
	case !a.ForceClose.Value:
		return request, errors.New("force_close=False is not supported, as a delayed shutdown always closes " +
			"programs: leave it out")
	case notClock == nil && goos != "windows":
		request.Clock = fmt.Sprintf("%05s", when)
	case a.AtTime.Given && when != "now":
		var err error
		if amount, err = strconv.ParseInt(when, 10, 64); err != nil {
			return request, errors.New("at_time must be now, a number of minutes, " +
				"or (not on Windows) a time such as 23:30")
		}
	case goos == "windows" && !a.AtTime.Given && !a.Timeout.Given:
		amount = int64(windowsWait / unit)
	}
	if a.InSeconds.Value {
		unit = time.Second
	}
	if amount < 0 || amount > int64(maxWait/unit) {
		return request, errors.New("the wait must be from 0 to a year")
	}
	request.Wait = time.Duration(amount) * unit
	return request, nil
}
