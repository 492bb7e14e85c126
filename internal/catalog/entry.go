package catalog

import "slices"

// Entry is a function as `ctl doc --out=json` and the console show it.
type Entry struct {
	Name string `json:"name"`
	Help string `json:"help"`
	// Doc is the text that sys.doc returns.
	Doc        string   `json:"doc"`
	Parameters []string `json:"parameters,omitempty"`
}

// Entries describes each function of the list.
func (l List) Entries() (entries []Entry) {
	for _, spec := range l {
		entry := Entry{Name: spec.Name, Help: spec.Help, Doc: spec.Doc()}
		for _, param := range slices.Concat(spec.Params, spec.Options) {
			entry.Parameters = append(entry.Parameters, param.Name)
		}
		entries = append(entries, entry)
	}
	return entries
}
