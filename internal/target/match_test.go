package target_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
	"go.uber.org/goleak"

	"brine/internal/target"
	"brine/internal/value"
	"brine/internal/value/valuetest"
	"brine/jobs"
)

func parse(t testing.TB, kind target.Kind, expr string) *target.Target {
	t.Helper()
	parsed, err := target.Parse(kind, expr, target.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func matches(t testing.TB, parsed *target.Target, minion target.Minion) bool {
	selected, err := parsed.Match(minion)
	if err != nil {
		t.Fatal(err)
	}
	return selected
}

func TestUnknownGrainsNeverSelect(t *testing.T) {
	for _, c := range []struct {
		expr                       string
		ifUnknown, ifEmpty, grains bool
	}{
		{"G@os:*", false, false, true},
		{"not G@os:Debian", false, true, true},
		{"not P@os:Debian", false, true, true},
		{"not S@10.0.0.0/8", false, true, true},
		{"G@os:Debian or not G@os:Debian", false, true, true},
		{"web1 and not G@os:Debian", false, true, true},
		{"not (db1 or G@os:Debian)", false, true, true},
		{"G@os:Debian or web1", true, true, true},
		{"not (G@os:Debian and db1)", true, true, true},
		{"E@web and not L@db1", true, true, false},
	} {
		parsed := parse(t, target.Compound, c.expr)
		ifUnknown := matches(t, parsed, target.Minion{ID: "web1"})
		ifEmpty := matches(t, parsed, target.Minion{ID: "web1", Grains: value.NewMap()})
		if ifUnknown != c.ifUnknown || ifEmpty != c.ifEmpty || parsed.NeedsGrains() != c.grains {
			t.Errorf("%s: unknown %v, empty %v, needs grains %v", c.expr, ifUnknown, ifEmpty, parsed.NeedsGrains())
		}
	}
}

func TestSubnetsInOddGrains(t *testing.T) {
	parsed := parse(t, target.Compound, "S@10.0.0.0/8 or S@fe80::1")
	for grains, want := range map[string]bool{
		`{"ipv4": "10.0.0.1"}`:                 true,
		`{"ipv4": [7, null, "x", "10.0.0.1"]}`: true,
		`{"ipv6": ["FE80:0::1%eth0"]}`:         true,
		`{"ipv4": {"10.0.0.1": 1}, "ipv6": 1}`: false,
	} {
		if matches(t, parsed, target.Minion{Grains: valuetest.JSON(t, grains).(*value.Map)}) != want {
			t.Errorf("%s: want %v", grains, want)
		}
	}
}

// With plain backtracking this would never end.
func TestManyWildcardsStayFast(t *testing.T) {
	grains := valuetest.JSON(t, strings.Repeat(`{"a": [{"b": `, 30)+"1"+strings.Repeat("}]}", 30)).(*value.Map)
	for last, want := range map[string]bool{"1": true, "2": false} {
		if matches(t, parse(t, target.Grain, strings.Repeat("*:", 80)+last), target.Minion{Grains: grains}) != want {
			t.Errorf("value %s: want %v", last, want)
		}
	}
}

func TestSlowRegexpIsAnErrorAndLeavesNothingRunning(t *testing.T) {
	slow := strings.Repeat("a", 60) + "-"
	minion := target.Minion{ID: slow, Grains: value.NewMap().Set("os", value.TextList([]string{slow, "a"}))}
	for _, expr := range []string{`not E@(?=a)(a|aa)+$ or *`, `not P@os:(a|aa)+$`} {
		selected, err := parse(t, target.Compound, expr).Match(minion)
		if selected || !errors.Is(err, regexp2.ErrMatchTimeout) {
			t.Errorf("%s: got %v, %v", expr, selected, err)
		}
	}
	// regexp2's clock stops a second after the last deadline. Each Find waits a little itself.
	for deadline := time.Now().Add(20 * time.Second); goleak.Find() != nil; {
		if time.Now().After(deadline) {
			t.Fatal(goleak.Find())
		}
	}
}

func TestFiftyThousandOfTheLongestIDsFit(t *testing.T) {
	ids := make([]string, 50_000)
	for i := range ids {
		ids[i] = fmt.Sprintf("%0*d", jobs.MaxMinionID, i)
	}
	parsed := parse(t, target.List, strings.Join(ids, ","))
	if len(parsed.Named()) != len(ids) || !matches(t, parsed, target.Minion{ID: ids[len(ids)-1]}) {
		t.Error("ids were lost")
	}
}

func BenchmarkMatch9000(b *testing.B) {
	grains := load(b).fleet[0].Grains
	ids := make([]string, 9000)
	for i := range ids {
		ids[i] = fmt.Sprintf("web%d.eu.example", i)
	}
	for _, c := range []struct {
		kind target.Kind
		expr string
	}{
		{target.Glob, "web*.example"},
		{target.List, strings.Join(ids, ",")},
		{target.PCRE, `web\d+\.eu`},
		{target.Grain, "site:region:eu-*"},
		{target.IPCIDR, "10.20.0.0/16"},
	} {
		b.Run(string(c.kind), func(b *testing.B) {
			parsed := parse(b, c.kind, c.expr)
			for b.Loop() {
				for _, id := range ids {
					if !matches(b, parsed, target.Minion{ID: id, Grains: grains}) {
						b.Fatal(id)
					}
				}
			}
		})
	}
}

func TestPillarIsWantedOnlyWhereItMatters(t *testing.T) {
	parsed, err := target.Parse(target.Compound, "lb1 or web* and not N@old", target.Options{Nodegroups: map[string]value.Value{"old": value.Text("I@tier:old")}})
	if err != nil || !parsed.NeedsPillar() || parsed.NeedsGrains() {
		t.Fatalf("got %+v, %v", parsed, err)
	}
	for id, want := range map[string][2]bool{"lb1": {true, true}, "db1": {false, true}, "web1": {false, false}} {
		if selected, settled, err := parsed.Settle(target.Minion{ID: id}); err != nil || want != [2]bool{selected, settled} {
			t.Errorf("%s: selected %v, settled %v, %v", id, selected, settled, err)
		}
	}
}
