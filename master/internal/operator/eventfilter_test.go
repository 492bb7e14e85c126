package operator

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"brine/internal/target"
	"brine/master/internal/events"
	"brine/proto"
)

func TestAnEventFilterHasABudgetForEachEvent(t *testing.T) {
	event := events.Event{Tag: strings.Repeat("a", proto.MaxEventTag)}
	ordinary := EventFilter{Match: append(slices.Repeat([]string{"*/job/*/ret/*"}, maxTagGlobs-1), "a*a")}
	if taken, err := ordinary.takes(event); !taken || err != nil {
		t.Errorf("ordinary globs gave %v, %v", taken, err)
	}
	costly := EventFilter{Match: slices.Repeat([]string{"*" + event.Tag[:250] + "b"}, maxTagGlobs)}
	if taken, err := costly.takes(event); taken || !errors.Is(err, target.ErrTooMuchWork) {
		t.Errorf("costly globs gave %v, %v", taken, err)
	}
}
