package ctl

import (
	"runtime/debug"

	"brine/internal/api"
	"brine/internal/output"
	"brine/internal/value"
)

const (
	// Once it holds manyBytes of answers, ctl lets its heap grow by only frugalGrowth percent between collections,
	// where Go would let it double. That is cheap, since packed answers have no pointers to scan.
	manyBytes    = 8 << 20
	frugalGrowth = 20
)

// holder counts the answers that wait to be printed. They stay as they came, since
// unpacked they can take many times the memory.
type holder struct{ bytes int }

func (h *holder) hold(answer *api.Answer) {
	if answer.Exact != nil {
		answer.Return = nil
	}
	before := h.bytes
	if h.bytes += len(answer.Return) + len(answer.Exact); before <= manyBytes && h.bytes > manyBytes {
		debug.SetGCPercent(frugalGrowth)
	}
}

// returnOf unpacks an answer that has been unpacked before, and so cannot fail.
func returnOf(answer *api.Answer) value.Value {
	returned, _ := answer.Value()
	return returned
}

// losesInJSON reports whether JSON cannot hold an answer's return value.
func losesInJSON(answer *api.Answer, returned value.Value) bool {
	return answer.Exact != nil && !value.FitsJSON(returned)
}

// record adds what --full shows of an answer to a map.
func record(into *value.Map, answer *api.Answer, returned value.Value, format output.Format) *value.Map {
	whole := output.Record{
		State: answer.State, Retcode: answer.Retcode, Return: returned, Truncated: answer.Truncated, Held: answer.Held,
	}
	if format.IsJSON() && losesInJSON(answer, returned) {
		whole.Exact = answer.Exact
	}
	return whole.AddTo(into, format)
}
