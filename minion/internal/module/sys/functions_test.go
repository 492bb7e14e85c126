package sys

import (
	"strings"
	"testing"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/module/test"
	"brine/minion/internal/registry"
)

// added is an extension with one state.
type added struct{}

func (added) Lack(string) string { return "" }

func (added) Module() module.Module {
	name := function.Param{Name: "name", Required: true}
	port := function.Param{Name: "port", Type: function.Int, Default: value.Int(80)}
	spec := function.Spec{Name: "site.served", Help: "Serve a site.", Options: []function.Param{name, port}}
	return module.Module{States: module.States{{Spec: spec}}}
}

func TestStatesAreDescribed(t *testing.T) {
	bed := moduletest.New(t, Module(registry.New(registry.Options{
		Modules:    []module.Entry{{Load: test.Module, Names: []string{"test"}}},
		Extensions: func() registry.Extensions { return added{} },
	})))
	bed.Returns("['site', 'test']", "sys.list_state_modules")
	bed.Returns("['test']", "sys.list_state_modules", "t*")
	bed.Returns("['site.served', 'test.fail_with_changes', 'test.fail_without_changes']",
		"sys.list_state_functions", "test.fail*", "site", "site.served")
	bed.Returns("{'site.served': {'args': ['name', 'port'], 'defaults': [80], 'varargs': None, 'kwargs': None}}",
		"sys.state_argspec", "module=site")
	bed.Refuses("sys.list_state_functions lists", "sys.state_doc", "test.ping")

	docs, _ := bed.Call("sys.state_doc", "site").Value.(*value.Map)
	summary, _ := docs.Get("site")
	text, _ := docs.Get("site.served")
	if docs.Len() != 2 || summary != value.Text("site.served: Serve a site.") ||
		!strings.Contains(value.Str(text), "integer, default 80") {
		t.Errorf("got %s", value.Repr(docs))
	}
}
