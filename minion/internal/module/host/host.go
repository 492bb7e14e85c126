// Package host provides the functions that report on the machine and act on it
// as a whole: status.*, disk.*, network.*, ps.* and system.*.
//
// On Linux it reads /proc itself, because gopsutil's cpu and process packages
// read /proc/stat twice at start-up, which grows with the number of cores. On
// Windows that process package changes privileges at start-up, and is not used.
package host

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

// maxInterval bounds the time over which CPU use is measured.
const maxInterval = time.Hour

// Functions returns the module's functions.
func Functions() []registry.Function {
	return slices.Concat(statusFunctions(), diskFunctions(), networkFunctions(), processFunctions(), resourceFunctions(), powerFunctions(), lookupFunctions())
}

type handler func(ctx context.Context, call *registry.Call) (value.Value, error)

func define(name, help string, handle handler, params ...function.Param) registry.Function {
	return registry.Function{
		Spec: function.Spec{Name: name, Help: help, Params: params},
		Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
			result, err := handle(ctx, call)
			if err != nil {
				return nil, err
			}
			return result, nil
		},
	}
}

// readOnly is define for a function that only asks the kernel, and cannot block.
func readOnly(name, help string, handle handler, params ...function.Param) registry.Function {
	f := define(name, help, handle, params...)
	f.Traits |= function.ReadOnly
	return f
}

func unsupported(what, instead string) error {
	return fmt.Errorf("%s is not available on %s (%w): use %s", what, runtime.GOOS, errors.ErrUnsupported, instead)
}

// pause waits for the interval of a measurement.
func pause(ctx context.Context, seconds float64) error {
	if seconds <= 0 || seconds > maxInterval.Seconds() {
		return fmt.Errorf("interval must be above 0 and at most %.0f seconds", maxInterval.Seconds())
	}
	select {
	case <-time.After(time.Duration(seconds * float64(time.Second))):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// percent returns a share to one decimal place.
func percent(part, whole float64) value.Value {
	if whole <= 0 {
		return value.Float(0)
	}
	return value.Float(math.Round(1000*min(max(part/whole, 0), 1)) / 10)
}

func count(number uint64) value.Value { return value.Int(min(number, math.MaxInt64)) }

func listOf[T any](items []T, convert func(T) value.Value) *value.List {
	list := value.NewList()
	for _, item := range items {
		list.Items = append(list.Items, convert(item))
	}
	return list
}
