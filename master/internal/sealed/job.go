package sealed

import (
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"brine/crypto"
	"brine/internal/redact"
	"brine/jobs"
	"brine/master/internal/declared"
)

// callPrefix starts the function of a job whose one word is its sealed request. No minion has such a function,
// so a job that cannot be opened fails, and never runs with the wrong arguments.
const callPrefix = "sealed."

// request is the part of a job that may hold a secret.
type request struct {
	Call   jobs.Call `msgpack:"call"`
	Target string    `msgpack:"tgt"`
}

func requestPlace(job jobs.Key) string { return "request " + job.String() }

// sealJob returns a copy if the job holds anything that listings hide.
func (w *wrapper) sealJob(job *jobs.Job) (*jobs.Job, error) {
	added := w.secretKeys()
	target := redact.Target(job, added)
	if target == job.Target && slices.Equal(declared.Words(job.Call, added), job.Call.Words) {
		return job, nil
	}
	packed, err := msgpack.Marshal(&request{job.Call, job.Target})
	if err != nil {
		return nil, err
	}
	if packed = w.keys.seal(packed, requestPlace(job.Key)); crypto.SealedBy(packed) == "" {
		return job, nil
	}
	sealed := *job
	sealed.Target = target
	sealed.Call = jobs.Call{Function: callPrefix + job.Call.Function, Words: []string{string(packed)}}
	return &sealed, nil
}

// openJob changes a job that was just read. One that no key opens only loses its word.
func (w *wrapper) openJob(job *jobs.Job) {
	if job == nil || !strings.HasPrefix(job.Call.Function, callPrefix) || len(job.Call.Words) != 1 {
		return
	}
	word := []byte(job.Call.Words[0])
	if crypto.SealedBy(word) == "" {
		return
	}
	var asked request
	if packed, opened := w.keys.open(word, requestPlace(job.Key)); !opened || msgpack.Unmarshal(packed, &asked) != nil {
		job.Call.Words = nil
		return
	}
	job.Call, job.Target = asked.Call, asked.Target
}
