package jobrun

import (
	"brine/crypto"
	"brine/internal/function"
	"brine/jobs"
)

// declaration returns the spec of the job's function. Any that is not built in, such as an extension's, counts as
// sensitive: its result is masked, and sealed in the journal.
func (j *job) declaration() *function.Spec {
	if builtIn := j.functions.BuiltIn(j.Call.Function); builtIn != nil {
		return &builtIn.Spec
	}
	return function.Unknown()
}

// forJournal seals a result that holds pillar.
func (p *Pool) forJournal(j *job, result jobs.Result) jobs.Result {
	if j.declaration().Is(function.ShowsPillar|function.ReturnsPillar) && (p.NoSeal == nil || !p.NoSeal()) {
		result.Return = p.StorageKey.Seal(result.Return, j.Key.String())
	}
	return result
}

// fromJournal returns the result that the journal has for a job, in the clear.
func (p *Pool) fromJournal(j *job) (jobs.Result, error) {
	result, err := p.Journal.Result(j.Key)
	if err == nil && crypto.SealedBy(result.Return) != "" {
		result.Return, err = p.StorageKey.Open(result.Return, j.Key.String())
	}
	return result, err
}
