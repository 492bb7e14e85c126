package store

import (
	"bytes"
	"compress/flate"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"brine/jobs"
)

// Audit is one record of who did what. The store only ever appends one, or drops the oldest.
type Audit struct {
	// Number counts up. The store sets it.
	Number int64     `msgpack:"-"`
	Time   time.Time `msgpack:"time"`
	// User is empty for a caller who is not known. Via is how the user was recognised.
	User    string `msgpack:"user,omitempty"`
	Via     string `msgpack:"via,omitempty"`
	Address string `msgpack:"address,omitempty"`
	Action  string `msgpack:"action"`
	Outcome string `msgpack:"outcome"`
	// Subject is what the action was on, such as a function or a user.
	Subject string          `msgpack:"subject,omitempty"`
	Words   []string        `msgpack:"words,omitempty"`
	Target  string          `msgpack:"tgt,omitempty"`
	Job     string          `msgpack:"jid,omitempty"`
	Minions []jobs.MinionID `msgpack:"-"`
	// Reason is a word for why it was refused, and Detail a sentence.
	Reason string `msgpack:"reason,omitempty"`
	Detail string `msgpack:"detail,omitempty"`
	// Cause is what made the master act by itself, such as an event.
	Cause string `msgpack:"cause,omitempty"`
}

// plainIDs is the longest list of ids, in bytes, that is not worth compressing.
const plainIDs = 2 << 10

// storedAudit has the ids with commas between. A fleet's ids are much alike, so
// a job on 9,000 takes a tenth of the room when compressed.
type storedAudit struct {
	Audit    `msgpack:",inline"`
	IDs      string `msgpack:"ids,omitempty"`
	Deflated []byte `msgpack:"deflated_ids,omitempty"`
}

var compressors = sync.Pool{New: func() any {
	compressor, _ := flate.NewWriter(nil, flate.BestSpeed)
	return compressor
}}

func (a *Audit) encode() []byte {
	var ids []byte
	for _, id := range a.Minions {
		ids = append(append(ids, id...), ',')
	}
	stored := storedAudit{Audit: *a}
	if len(ids) <= plainIDs {
		stored.IDs = string(ids)
		return marshal(&stored)
	}
	var deflated bytes.Buffer
	compressor := compressors.Get().(*flate.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&deflated)
	// Writing to memory cannot fail.
	_, _ = compressor.Write(ids)
	_ = compressor.Close()
	stored.Deflated = deflated.Bytes()
	return marshal(&stored)
}

func decodeAudit(number int64, data []byte) (Audit, error) {
	var stored storedAudit
	if err := msgpack.Unmarshal(data, &stored); err != nil {
		return Audit{}, err
	}
	if stored.Deflated != nil {
		ids, err := io.ReadAll(flate.NewReader(bytes.NewReader(stored.Deflated)))
		if err != nil {
			return Audit{}, err
		}
		stored.IDs = string(ids)
	}
	for id := range strings.FieldsFuncSeq(stored.IDs, func(char rune) bool { return char == ',' }) {
		stored.Minions = append(stored.Minions, jobs.MinionID(id))
	}
	stored.Number = number
	return stored.Audit, nil
}
