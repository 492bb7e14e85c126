package jobrun

import (
	"brine/crypto"
	"brine/jobs"
)

// forJournal seals a result that holds pillar.
func (p *Pool) forJournal(j *job, result jobs.Result) jobs.Result {
	if j.Call.MayReturnPillar() && (p.NoSeal == nil || !p.NoSeal()) {
		result.Return = p.StorageKey.Seal(result.Return, j.Key.String())
	}
	return result
}

// fromJournal returns the result that the journal has for a job, in the clear.
func (p *Pool) fromJournal(j *job) (jobs.Result, error) {
	result, err := p.Journal.Result(j.Key)
	if err == nil && j.Call.MayReturnPillar() && crypto.SealedBy(result.Return) != "" {
		result.Return, err = p.StorageKey.Open(result.Return, j.Key.String())
	}
	return result, err
}
