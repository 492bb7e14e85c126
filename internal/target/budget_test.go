package target_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"brine/internal/target"
	"brine/internal/value"
)

func TestARepeatInsideARepeatIsQuickOnIDs(t *testing.T) {
	parsed := parse(t, target.PCRE, `([a-z-]+)*\.com`)
	long := strings.Repeat("web-", 60)
	for id, want := range map[string]bool{long: false, long + ".com": true, "1" + long + ".com": false} {
		if matches(t, parsed, target.Minion{ID: id}) != want {
			t.Errorf("%s: want %v", id, want)
		}
	}
}

// costly has targets of which one match is within every limit, and a fleet's is not.
func costly() (map[string]string, target.Minion) {
	text := strings.Repeat("a", 200)
	many := value.TextList(strings.Split(strings.Repeat("10.0.0.1 ", 500), " "))
	grains := value.NewMap().Set("os", value.Text(text)).Set("short", value.Text(text[:16])).Set("ipv4", many)
	return map[string]string{
		"a regular expression on ids":    `E@(?=a)a*a*b`,
		"a regular expression on grains": `P@short:(a|aa)+b`,
		"a glob on ids":                  "*" + text[:100] + "b",
		"a glob on grains":               "G@os:*" + text[:100] + "b",
		"a search of grains":             "G@*:*:*:x",
		"a subnet":                       "S@192.168.0.0/16",
		"many terms":                     strings.Repeat("L@x or ", 1000) + "y",
		"a nodegroup":                    "N@slow",
	}, target.Minion{ID: text, Grains: grains}
}

// matchUntilRefused matches far more minions than the budget pays for.
func matchUntilRefused(t *testing.T, expr string, minion target.Minion, budget *target.Budget, parsed func()) error {
	t.Helper()
	groups := map[string]value.Value{"slow": value.Text(`P@short:(a|aa)+b`)}
	selector, err := target.Parse(target.Compound, "not ("+expr+")", target.Options{Nodegroups: groups, Budget: budget})
	if err != nil {
		t.Fatal(err)
	}
	parsed()
	for range 1_000_000 {
		if selected, err := selector.Match(minion); err != nil {
			if selected {
				t.Error("a minion is selected by a match that failed")
			}
			return err
		}
	}
	return nil
}

func TestEveryKindOfTermDrawsOnTheBudget(t *testing.T) {
	targets, minion := costly()
	for name, expr := range targets {
		parsed := parse(t, target.Compound, strings.ReplaceAll(expr, "N@slow", "P@short:(a|aa)+b"))
		parsed = parsed.Within(target.NewBudgetOf(t.Context(), 5*time.Millisecond))
		var err error
		for count := 0; err == nil && count < 1_000_000; count++ {
			_, err = parsed.Match(minion)
		}
		if !errors.Is(err, target.ErrTooMuchWork) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestMatchingEndsWithItsCall(t *testing.T) {
	targets, minion := costly()
	for name, expr := range targets {
		ctx, leave := context.WithCancel(t.Context())
		if err := matchUntilRefused(t, expr, minion, target.NewBudget(ctx), leave); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOneHugeGlobIsGivenUp(t *testing.T) {
	budget := target.NewBudgetOf(t.Context(), time.Millisecond)
	pattern, name := "*"+strings.Repeat("a", 60_000)+"b", strings.Repeat("a", 4<<20)
	if budget.Glob(pattern, name) || !errors.Is(budget.Err(), target.ErrTooMuchWork) || budget.Glob("*", "a") {
		t.Errorf("the budget says %v", budget.Err())
	}
}

func TestParsingDrawsOnTheBudget(t *testing.T) {
	// Each place where the value may start is compiled.
	expr := "key" + strings.Repeat(":"+strings.Repeat("x", 500), target.MaxDelimiters)
	_, err := target.Parse(target.GrainPCRE, expr, target.Options{Budget: target.NewBudgetOf(t.Context(), 10*time.Millisecond)})
	if err == nil || !strings.Contains(err.Error(), "too much work") {
		t.Errorf("got %v", err)
	}
}
