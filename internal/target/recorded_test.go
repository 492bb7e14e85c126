package target_test

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"brine/internal/target"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

// recording is what Salt did with each expression on one fleet.
type recording struct {
	fleet      []target.Minion
	nodegroups map[string]value.Value
	Cases      []struct {
		Type             target.Kind
		Expr             json.RawMessage
		Delimiter        string
		Matches, Missing []string
		Error, Quirk     bool
	}
}

func load(t testing.TB) recording {
	t.Helper()
	r := recording{nodegroups: map[string]value.Value{}}
	data, err := os.ReadFile("testdata/targeting.json")
	if err = errors.Join(err, json.Unmarshal(data, &r)); err != nil || len(r.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	document := valuetest.JSON(t, string(data)).(*value.Map)
	fleet, _ := document.Get("fleet")
	for _, minion := range fleet.(*value.List).Items {
		id, _ := value.Child(minion, "id")
		grains, _ := value.Child(minion, "grains")
		pillar, _ := value.Child(minion, "pillar")
		r.fleet = append(r.fleet, target.Minion{ID: value.Str(id), Grains: grains.(*value.Map), Pillar: pillar.(*value.Map)})
	}
	groups, _ := document.Get("nodegroups")
	for name, definition := range groups.(*value.Map).All() {
		r.nodegroups[value.Str(name)] = definition
	}
	return r
}

const refused = "refused"

// outcome is refused, or the sorted ids selected and then each missing one after a "!".
func (r recording) outcome(t *testing.T, kind target.Kind, expr, delimiter string) string {
	t.Helper()
	parsed, err := target.Parse(kind, expr, target.Options{Delimiter: delimiter, Nodegroups: r.nodegroups})
	if err != nil {
		return refused
	}
	var selected []string
	missing := parsed.Named()
	for _, minion := range r.fleet {
		missing = slices.DeleteFunc(missing, func(id string) bool { return id == minion.ID })
		if matches(t, parsed, minion) {
			selected = append(selected, minion.ID)
		}
	}
	slices.Sort(selected)
	return describe(selected, missing)
}

func describe(selected, missing []string) string {
	for _, id := range missing {
		selected = append(selected, "!"+id)
	}
	return strings.Join(selected, " ")
}

func TestRecordedCases(t *testing.T) {
	meant := map[string]string{
		"list web1, web2":                             "web1 web2",
		`grain_pcre os:\S+$`:                          "1001 Web3 db1.eu.example db2.us.example lb_edge oldweb1 web1 web10 web2 winbox",
		"nodegroup spaced":                            "cache-01 cache-02",
		"nodegroup qmark":                             "web1 web2",
		"nodegroup class":                             "web1 web2",
		"nodegroup numeric":                           "1001 web1",
		"compound not not web1":                       "web1",
		"compound (web1 or web2)":                     "web1 web2",
		"compound ( web1 or web2":                     refused,
		"compound not G@os":                           refused,
		"compound not S@10.20.1.11/24":                refused,
		"compound not X@web1":                         refused,
		"compound N@either and G@site:region:us-east": "db2.us.example",
		"compound not N@either":                       "1001 Web3 cache-01 cache-02 oldweb1 web1 web10 web2 winbox",
	}
	r := load(t)
	for _, c := range r.Cases {
		var expr string
		var ids []string
		if json.Unmarshal(c.Expr, &ids) == nil {
			expr = strings.Join(ids, ",")
		} else if err := json.Unmarshal(c.Expr, &expr); err != nil {
			t.Fatal(err)
		}
		name := string(c.Type) + " " + expr
		want := describe(c.Matches, c.Missing)
		switch {
		case c.Quirk:
			if want = meant[name]; want == "" {
				t.Errorf("%s: the test does not say what this quirk should do", name)
			}
		case c.Error, expr == "( )":
			want = refused
		}
		if got := r.outcome(t, c.Type, expr, c.Delimiter); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestCompoundBeyondTheRecording(t *testing.T) {
	r := load(t)
	for name, definition := range map[string]string{
		"commas": `"web1,web2, gone"`,
		"items":  `["(", "G@os:Amazon Linux", "or", "G@os:FreeBSD or winbox", ")", "not cache-01"]`,
		"twice":  `"N@plain or (N@plain)"`,
		"number": `1001`,
	} {
		r.nodegroups[name] = valuetest.JSON(t, definition)
	}
	for expr, want := range map[string]string{
		`(web1)or(web2)`:                 "web1 web2",
		`web*and(not(web1 or web2))`:     refused,
		`web* and(not(web1 or web2))`:    "web10",
		`(E@(web|db)1$)`:                 "web1",
		`((E@web[)1]$) or (E@web2\)?$))`: "web1 web2",
		`(web[)1])`:                      "web1",
		"web1\nor\tweb2":                 "web1 web2",
		`not web1 and web? or winbox`:    "web2 winbox",
		`L@b,web1,a or L@b not L@c`:      "web1 !b !a",
		`E@(?P<n>w)i(?!(?P=n))nbox\Z`:    "winbox",
		`E@(?x)winbox#comment`:           "winbox",
		`P@os:(?:free|win)`:              "lb_edge winbox",
		`P@*:region:us and G@*:rack:7`:   "db2.us.example",
		`G@disks:1:dev:sdb`:              "db1.eu.example",
		`G@disks:*`:                      "db1.eu.example db2.us.example",
		`G→@site→rack→40`:                "1001",
		`S@fe80::/10`:                    "cache-02",
		`N@commas`:                       "web1 web2 !gone",
		`web? and not N@commas`:          "",
		`N@items`:                        "cache-02 lb_edge winbox",
		`N@twice or N@number`:            "1001 web1",
	} {
		if got := r.outcome(t, target.Compound, expr, ""); got != want {
			t.Errorf("%s: got %q, want %q", expr, got, want)
		}
	}
	if got := r.outcome(t, target.Compound, "G@zone:name|dmz and N@either", "|"); got != "lb_edge" {
		t.Errorf("with a delimiter: got %q", got)
	}
}

// Whatever parses keeps its meaning in parentheses, and "not" gives exactly the rest.
func FuzzParse(f *testing.F) {
	r := load(f)
	for _, c := range r.Cases {
		var expr string
		if json.Unmarshal(c.Expr, &expr) == nil {
			f.Add(string(c.Type), expr)
		}
	}
	options := target.Options{Nodegroups: r.nodegroups}
	f.Fuzz(func(t *testing.T, kind, expr string) {
		parsed, err := target.Parse(target.Kind(kind), expr, options)
		if err != nil {
			_, isSyntax := errors.AsType[*target.SyntaxError](err)
			if !isSyntax || strings.ContainsFunc(strings.Replace(err.Error(), "\n", "", 2), value.IsControl) {
				t.Fatalf("got a %T: %q", err, err)
			}
			return
		}
		opposite, err := target.Parse(target.Compound, "not ( "+expr+" )", options)
		hasOpposite := err == nil && target.Kind(kind) == target.Compound
		for _, minion := range r.fleet {
			selected, err := parsed.Match(minion)
			if err != nil {
				return
			}
			if hasOpposite && matches(t, opposite, minion) == selected {
				t.Fatalf("it and its opposite agree on %s", minion.ID)
			}
		}
	})
}
