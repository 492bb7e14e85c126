package module

import (
	"io"

	"brine/jobs"
	"brine/minion/internal/proc"
)

// Call is what a function works on: the job that it runs in, and what it reports besides its return value.
type Call struct {
	// Job identifies the job. It is zero under `minion call --local`.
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
	// OnHost says that the call comes from `minion call`. A blackout does not apply to it.
	OnHost bool

	// Retcode fails the job unless it is 0.
	Retcode int
	// Truncated counts the bytes of output that were cut from the result.
	Truncated int64
	// TimedOut says that the function stopped at a time limit of its own.
	TimedOut bool
}
