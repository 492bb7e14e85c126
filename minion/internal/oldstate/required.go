package oldstate

import "errors"

// RequiredFile is a file.* state that another state requires. `clean: True` keeps what it manages.
type RequiredFile struct {
	// Function is the full name, such as file.managed.
	Function, Name string
}

// AfterRun has work done once when the run ends, such as making many new files durable together.
func (r *Run) AfterRun(work func() error) { r.afterRun = append(r.afterRun, work) }

// Finish does what AfterRun was given. The engine calls it after the last state, however
// the run ended and before it reports, and an error fails the run.
func (r *Run) Finish() error {
	var failures []error
	for _, work := range r.afterRun {
		failures = append(failures, work())
	}
	r.afterRun = nil
	return errors.Join(failures...)
}
