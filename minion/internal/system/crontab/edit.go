package crontab

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

const lineBreaks = "\r\n\x00"

// Change is what an edit did to a table.
type Change string

// The changes.
const (
	Unchanged Change = ""
	Added     Change = "added"
	Updated   Change = "updated"
	Removed   Change = "removed"
)

// JobID selects a job. It matches a job with the same identifier, or one that has none and runs the same command.
type JobID struct{ Command, Identifier string }

// Check returns an error if the command or the identifier does not fit on one line.
func (id JobID) Check() error {
	switch {
	case id.Command == "" || strings.ContainsAny(id.Command, lineBreaks):
		return errors.New("a cron job's command must be one line: join its lines with ; or put them in a script")
	case strings.ContainsAny(id.Identifier, lineBreaks):
		return errors.New("identifier must be one line")
	}
	return nil
}

func (id JobID) matchesIdentifier(e entry) bool {
	return e.job != nil && id.Identifier != "" && e.job.identifier == id.Identifier
}

func (id JobID) matchesCommand(e entry) bool {
	return e.job != nil && e.job.identifier == "" && e.job.command == id.Command
}

// Job is a job that a crontab should have.
type Job struct {
	JobID
	// Times has the minute, hour, day of the month, month and day of the week.
	// Besides cron's own syntax, each may be "random" or a range to pick from, such as "0:30".
	Times [5]string
	// Special is a word such as @reboot. If it is set, Times is ignored.
	Special string
	// Comment is nil to keep the comment that the job has.
	Comment  *string
	Disabled bool
}

// Check returns the error that SetJob would, without needing a table.
func (j Job) Check() error {
	_, err := j.resolve(&job{})
	return err
}

// resolve returns the job to write in place of old.
func (j Job) resolve(old *job) (next *job, err error) {
	if err := j.JobID.Check(); err != nil {
		return nil, err
	}
	next = &job{command: j.Command, identifier: j.Identifier, comment: old.comment, disabled: j.Disabled}
	if j.Comment != nil {
		next.comment = plainComment(*j.Comment)
	}
	if strings.Contains(next.comment, identifierMark) {
		return nil, errors.New("comment must not hold " + identifierMark + "; give identifier")
	}
	next.times, err = j.schedule(old.times)
	return next, err
}

// SetJob adds a job, or updates the one that matches.
func (t *Table) SetJob(wanted Job) (Change, error) {
	at, old := slices.IndexFunc(t.entries, wanted.matchesIdentifier), &job{}
	if at < 0 {
		at = slices.IndexFunc(t.entries, wanted.matchesCommand)
	}
	if at >= 0 {
		old = t.entries[at].job
	}
	next, err := wanted.resolve(old)
	switch {
	case err != nil:
		return Unchanged, err
	case at < 0:
		// Salt writes the jobs that have a special time last.
		t.insert(next.entry(), func(e entry) bool { return e.job != nil && len(e.job.times) < len(next.times) })
		return Added, nil
	case slices.Equal(next.entry().lines, old.entry().lines):
		return Unchanged, nil
	default:
		t.entries[at] = next.entry()
		return Updated, nil
	}
}

// RemoveJob removes the jobs that match. If special is not empty, it removes only those with that time.
func (t *Table) RemoveJob(id JobID, special string) Change {
	return t.remove(func(e entry) bool {
		return (id.matchesIdentifier(e) || id.matchesCommand(e)) && (special == "" || e.job.times[0] == special)
	})
}

// CheckVariable returns the error that SetVariable would, without needing a table.
func CheckVariable(name, text string) error {
	switch {
	case name == "" || strings.ContainsAny(name, "=#@ \t"+lineBreaks):
		return errors.New("name must be that of a variable, such as MAILTO")
	case strings.ContainsAny(text, lineBreaks):
		return errors.New("value must be one line")
	}
	return nil
}

// SetVariable adds an environment variable, or updates every line that sets it.
func (t *Table) SetVariable(name, text string) (Change, error) {
	if err := CheckVariable(name, text); err != nil {
		return Unchanged, err
	}
	wanted := entry{lines: []string{name + "=" + cmp.Or(text, `""`)}, variable: name}
	if !slices.ContainsFunc(t.entries, func(e entry) bool { return e.variable == name }) {
		// A variable applies only to the jobs below it.
		t.insert(wanted, func(e entry) bool { return e.job != nil })
		return Added, nil
	}
	change := Unchanged
	for i, e := range t.entries {
		if e.variable == name && e.lines[0] != wanted.lines[0] {
			t.entries[i], change = wanted, Updated
		}
	}
	return change, nil
}

// RemoveVariable removes every line that sets an environment variable.
func (t *Table) RemoveVariable(name string) Change {
	return t.remove(func(e entry) bool { return e.variable != "" && e.variable == name })
}
