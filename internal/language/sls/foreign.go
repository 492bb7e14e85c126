package sls

import (
	"cmp"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// isKeyword reports whether a key at the top of an SLS is a keyword, such as include, rather than an id.
func isKeyword(id string) bool {
	return id == "include" || id == "exclude" || id == "extend" || strings.HasPrefix(id, "__")
}

// isTrustedKey reports whether a key was written in the SLS itself. If it came from the mine or an
// event, it records an error.
func (p parser) isTrustedKey(key *yamlvalue.Node, what string) bool {
	err := p.scope.Foreign().CheckSpelt(spelling(key), what)
	if err != nil {
		p.malformed(key, "%w", err)
	}
	return err == nil
}

// checkForeign refuses a state in which text from the mine or an event would be run.
func (t *Tree) checkForeign(chunk *Chunk) {
	foreign := t.scope.Foreign()
	if foreign.IsEmpty() {
		return
	}
	arguments := value.NewMap()
	for _, arg := range chunk.arguments {
		arguments.Set(arg.name, arg.value)
	}
	arguments.Set("name", value.Text(chunk.Name))
	err := cmp.Or(
		foreign.CheckSpelt(chunk.Module, "the module of a state"),
		foreign.CheckState(chunk.FullFunction(), arguments, t.scope.Pillar),
	)
	if err != nil {
		chunk.findings = append(chunk.findings, fault(BadArgument, chunk.Place, "%w", err))
	}
}
