package journal

import (
	"slices"

	"brine/jobs"
)

// Past returns what is remembered of finished jobs. The caller must not change it.
func (j *Journal) Past() *jobs.Past {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.past
}

// changePast leaves the change for the next flush.
func (j *Journal) changePast(change func(*jobs.Past)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	next := *j.past
	change(&next)
	j.past = &next
}

func withLatest[Item any](list []Item, item Item) []Item {
	return slices.Concat(list[max(0, len(list)+1-jobs.MaxRecent):], []Item{item})
}

// NoteRequest remembers the request of a job that is about to begin.
func (j *Journal) NoteRequest(job jobs.Begun) {
	j.changePast(func(past *jobs.Past) { past.Begun = withLatest(past.Begun, job) })
}

// Remember notes that the master has the result of a job which began here.
// It reports whether it is time to ask for a new horizon.
func (j *Journal) Remember(id jobs.ID) (recap bool) {
	j.changePast(func(past *jobs.Past) {
		past.Recent = withLatest(past.Recent, id)
		j.remembered++
		recap = j.remembered%(jobs.MaxRecent/2) == 0
	})
	return recap
}

// SetHorizon stores the horizon that the master last sent.
func (j *Journal) SetHorizon(horizon jobs.Horizon) {
	j.changePast(func(past *jobs.Past) { past.Horizon = horizon })
}
