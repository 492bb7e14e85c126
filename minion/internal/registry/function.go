package registry

import (
	"context"
	"io"

	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/proc"
)

// Function is something that a job can run.
type Function struct {
	function.Spec
	// Run does the work. An error fails the job, with the error's text as its
	// result. When ctx ends, Run stops and returns what it has so far.
	Run func(ctx context.Context, call *Call) (value.Value, error)
}

// Call is one run of a function: its arguments, and what it reports besides
// its return value.
type Call struct {
	function.Args
	// Job is the job that this is. It is zero under `minion call --local`.
	Job jobs.Key
	// Target and TargetType are how the master selected this minion. A long target is left out.
	Target, TargetType string
	// Tree starts and tracks every process of the job.
	Tree *proc.Tree
	// Live takes output as it appears, for operators who are watching. Writes
	// never block or fail. It is nil when there can be no watcher.
	Live io.Writer
	// Indirect says that a template, a state or another function makes the call, and not an operator.
	Indirect bool
	// OnHost says that somebody on this host has typed the call, which no blackout holds back.
	OnHost bool

	// Retcode fails the job unless it is 0.
	Retcode int
	// Truncated counts the bytes of output that were cut from the result.
	Truncated int64
	// TimedOut says that the function stopped at a time limit of its own.
	TimedOut bool
}
