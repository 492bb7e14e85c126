package jobrun

import "brine/jobs"

// awaitsEarlierAttempt reports whether j is the retry of a job that is still running here. That happens if an operator
// forces a retry while the master counts the first attempt as lost. The caller holds mu.
func (p *Pool) awaitsEarlierAttempt(j *job) bool {
	if j.Retries == "" {
		return false
	}
	for key, other := range p.jobs {
		if other.phase == running && (key == jobs.Key{ID: j.Retries} || other.Retries == j.Retries) {
			return true
		}
	}
	return false
}
