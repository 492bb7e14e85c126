package lint

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"brine/internal/extfile"
	"brine/internal/function"
	"brine/internal/language/sls"
)

// extension names a module in the tree's own folders, such as _modules. Lint does not
// run extensions, so it accepts any function of such a module.
type extension struct {
	kind extfile.Kind
	name string
}

// checkProgram returns the reason why a minion would not run a file as an extension, if there is one.
func (t *tree) checkProgram(path string) error {
	file, err := os.Open(t.onDisk(path))
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, extfile.HeadSize))
	if err != nil {
		return err
	}
	return extfile.Check(path, head)
}

func (t *tree) findExtensions() map[extension]bool {
	found := map[extension]bool{}
	for _, path := range t.under("_") {
		if kind, name, ok := extfile.Parse(path); ok && t.checkProgram(path) == nil {
			found[extension{kind, name}] = true
		}
	}
	return found
}

// checkSpecialFolder reports a file in a folder such as _modules that no minion will use.
func (t *tree) checkSpecialFolder(path, folder string) {
	kind, name, isCandidate := extfile.Parse(path)
	if !isCandidate || t.isPillar {
		if strings.HasSuffix(path, ".py") {
			t.add(at(path, 1), Error, "Brine runs no Python modules, so this file in %s is not loaded: "+
				"do its work with states, or with an executable extension", folder)
		}
		return
	}
	switch err := t.checkProgram(path); {
	case t.extensions[extension{kind, name}]:
	case errors.Is(err, extfile.ErrSaltModule):
		t.add(at(path, 1), Error, "Brine runs no Python modules: %v", err)
	case err != nil:
		t.add(at(path, 1), Warning, "this file is not installed: %v", err)
	}
}

func (l *linter) extends(kind extfile.Kind, function string) bool {
	module, _, _ := strings.Cut(function, ".")
	return l.extensions[extension{kind, module}]
}

// withExtensions adds a spec that takes any argument for each chunk whose state comes from an extension.
func (l *linter) withExtensions(specs []*function.Spec, chunks []*sls.Chunk) []*function.Spec {
	for _, chunk := range chunks {
		name := chunk.FullFunction()
		if l.extends(extfile.States, name) &&
			!slices.ContainsFunc(specs, func(spec *function.Spec) bool { return spec.Name == name }) {
			specs = append(slices.Clip(specs), &function.Spec{
				Name: name, Options: []function.Param{{Name: "name"}},
				Keywords: &function.Param{Name: "arguments", Type: function.Any}})
		}
	}
	return specs
}

func (l *linter) onMinion(function string) bool {
	return slices.Contains(l.functions, function) || l.extends(extfile.Modules, function)
}
