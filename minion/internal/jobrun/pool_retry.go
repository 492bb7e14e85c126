package jobrun

import "brine/jobs"

// awaitsEarlierAttempt reports whether j is the retry of a job that still runs here. The master
// sends one if an operator forces it while the first is lost. The caller holds mu.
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
