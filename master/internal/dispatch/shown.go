package dispatch

import (
	"sync"

	"brine/internal/redact"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/declared"
)

// longArguments is the size from which the arguments are cached with their secrets hidden.
const longArguments = 4 << 10

// lastShown caches the arguments of the last long job as events show them, since the event of each result repeats
// them.
type lastShown struct {
	mu        sync.Mutex
	job       jobs.Key
	arguments *value.List
}

// shownArguments returns a list that the caller may change.
func (d *Dispatcher) shownArguments(job *jobs.Job) value.Value {
	if job.Call.Size() < longArguments {
		return redact.Arguments(declared.Function(job.Call.Function), job.Call, d.secretKeys())
	}
	last := &d.lastShown
	last.mu.Lock()
	defer last.mu.Unlock()
	if last.job != job.Key {
		last.job, last.arguments = job.Key, redact.Arguments(declared.Function(job.Call.Function), job.Call, d.secretKeys())
	}
	return value.Clone(last.arguments)
}
