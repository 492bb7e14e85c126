package declared

import (
	"slices"
	"strings"
	"testing"

	"brine/internal/catalog"
	"brine/internal/function"
	"brine/internal/redact"
	"brine/internal/secret"
	"brine/jobs"
)

func TestAnUnknownFunctionIsSensitive(t *testing.T) {
	for name, want := range map[string]function.Traits{
		"own.thing":  function.ReturnsPillar,
		"test.own":   function.ReturnsPillar,
		"pillar.own": function.ReturnsPillar | function.ShowsPillar,
		"grains.own": function.ReturnsPillar | function.ShowsGrains,
	} {
		if got := Function(name).Traits; got != want {
			t.Errorf("%s has the traits %b, want %b", name, got, want)
		}
	}
}

func TestDeclaredSecretsAreHidden(t *testing.T) {
	for line, want := range map[string]string{
		"schedule.add a job_args=[s] kwargs={b:s} hours=1": "a job_args=<hidden> kwargs=<hidden> hours=1",
		"schedule.ad a args=[s]":                           "a args=<hidden>",
		"state.single module.run a args=[s]":               "module.run a args=<hidden>",
		"cmd.script a args=b":                              "a args=b",
		"own.thing a args=b password=s":                    "a args=b password=<hidden>",
		"hashutil.hmac_compute text s":                     "text <hidden>",
		"hashutil.hmac_computer text s":                    "<hidden> <hidden>",
		"grains.setval token s":                            "token <hidden>",
		"grains.append val=s key=token":                    "val=<hidden> key=token",
		"grains.setval role db":                            "role db",
	} {
		words := strings.Fields(line)
		call := jobs.Call{Function: words[0], Words: words[1:]}
		if got := strings.Join(Words(call, nil), " "); got != want {
			t.Errorf("%s became %s", line, got)
		}
	}
}

// A parameter whose name says that it is a secret is hidden as name=value by the general rules.
// By position it is hidden only if it has the flag.
func TestNoSecretIsShownByPosition(t *testing.T) {
	// This one takes the name of a pillar key.
	innocent := []string{"pillar.filter_by pillar"}
	for _, spec := range slices.Concat(catalog.Functions(), catalog.Runners(), catalog.Wheel()) {
		params := spec.Params
		if spec.Rest != nil {
			params = append(slices.Clone(params), *spec.Rest)
		}
		call := jobs.Call{Function: spec.Name, Words: slices.Repeat([]string{"x"}, len(params))}
		for i, shown := range redact.Words(spec, call, nil) {
			name := params[i].Name
			byName := redact.Words(nil, jobs.Call{Words: []string{name + "=x"}}, nil)[0]
			if byName != name+"=x" && shown != secret.Hidden && !slices.Contains(innocent, spec.Name+" "+name) {
				t.Errorf("%s: the argument %s needs the flag secret", spec.Name, name)
			}
		}
	}
}
