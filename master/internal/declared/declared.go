// Package declared tells the master what the minion's functions declare: their traits, and which arguments are secret.
//
//	if declared.Function(job.Call.Function).Is(function.ShowsPillar) {
//
// A function that is not in the catalog, such as an extension's, counts as sensitive. It is never harmless, and its
// results are stored encrypted.
package declared

import (
	"slices"
	"sync"

	"brine/internal/catalog"
	"brine/internal/function"
	"brine/internal/redact"
	"brine/internal/secret"
	"brine/jobs"
)

// Function returns the declaration of a function, and never nil. The caller must not change it.
func Function(name string) *function.Spec {
	if spec := catalog.Functions().Find(name); spec != nil {
		return spec
	}
	if spec := additions()[(&function.Spec{Name: name}).Module()]; spec != nil {
		return spec
	}
	return function.Unknown()
}

// additions has, by module, what is assumed of an unknown function in a known module. That may be a misspelling, an
// extension's or a newer minion's, so it is hidden in the same ways as the rest of the module.
var additions = sync.OnceValue(func() map[string]*function.Spec {
	modules := map[string]*function.Spec{}
	for _, spec := range catalog.Functions() {
		assumed := modules[spec.Module()]
		if assumed == nil {
			assumed = &function.Spec{Traits: function.ReturnsPillar}
			modules[spec.Module()] = assumed
		}
		assumed.Traits |= spec.Traits & (function.ShowsPillar | function.ShowsGrains)
		if slices.ContainsFunc(spec.Params, func(param function.Param) bool { return param.Secret }) {
			assumed.Rest = &function.Param{Secret: true}
		}
	}
	return modules
})

// Harmless returns the names of the functions whose arguments and results a viewer may read.
func Harmless() (names []string) {
	for _, spec := range catalog.Functions() {
		if spec.Is(function.Harmless) {
			names = append(names, spec.Name)
		}
	}
	return names
}

// Words returns a call's words as listings and the audit log may show them.
func Words(call jobs.Call, keys secret.Keys) []string {
	return redact.Words(Function(call.Function), call, keys)
}
