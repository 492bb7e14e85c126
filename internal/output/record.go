package output

import (
	"encoding/base64"

	"brine/internal/value"
	"brine/jobs"
)

// Record is all that is known of one target's answer, as --full and JSON lines show it.
type Record struct {
	State jobs.State
	// Retcode is nil until the target has finished.
	Retcode *int
	Return  value.Value
	// Exact is Return as MessagePack. It is set only if JSON cannot hold Return.
	Exact     []byte
	Truncated int64
	// Held says why the master has not taken a result that is ready.
	Held string
}

// IsJSON reports whether the format is JSON or JSON lines.
func (f Format) IsJSON() bool { return f == JSON || f == JSONL }

// AddTo adds the record's fields to a map that is to be printed in a format.
func (r Record) AddTo(fields *value.Map, format Format) *value.Map {
	var retcode value.Value = value.None{}
	if r.Retcode != nil {
		retcode = value.Int(*r.Retcode)
	}
	fields.Set("state", value.Text(r.State)).Set("retcode", retcode).Set("return", r.Return)
	if r.Exact != nil && format.IsJSON() {
		fields.Set("return_msgpack", value.Text(base64.StdEncoding.EncodeToString(r.Exact)))
	}
	if r.Held != "" {
		fields.Set("held", value.Text(r.Held))
	}
	if r.Truncated > 0 {
		fields.Set("truncated", value.Int(r.Truncated))
	}
	return fields
}
