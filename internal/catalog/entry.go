package catalog

import (
	"slices"

	"brine/internal/function"
)

// Entry is a function or a state as `ctl doc --out=json` and the console show it.
type Entry struct {
	Name string `json:"name"`
	Help string `json:"help"`
	// Doc is the text that sys.doc or sys.state_doc returns.
	Doc        string   `json:"doc"`
	Parameters []string `json:"parameters,omitempty"`
}

// Entries describes each function of the list.
func (l List) Entries() []Entry { return l.entries((*function.Spec).Doc) }

// StateEntries is Entries for a list of states.
func (l List) StateEntries() []Entry { return l.entries((*function.Spec).StateDoc) }

func (l List) entries(doc func(*function.Spec) string) (entries []Entry) {
	for _, spec := range l {
		entry := Entry{Name: spec.Name, Help: spec.Help, Doc: doc(spec)}
		for _, param := range slices.Concat(spec.Params, spec.Options) {
			entry.Parameters = append(entry.Parameters, param.Name)
		}
		entries = append(entries, entry)
	}
	return entries
}
