package operator

import (
	"strings"
	"testing"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/store"
)

type unreachable struct{ store.Store }

func (unreachable) Job(jobs.Key) (store.Summary, error) { return store.Summary{}, store.ErrUnavailable }

func TestAnOutageJustAfterAJobIsMadeIsNoRefusal(t *testing.T) {
	const jid = "20260101000000000000"
	_, err := (&Service{Store: unreachable{}}).receipt(jobs.Key{ID: jid})
	if told := Classify(err); told.Code != api.CodeUncertain || !strings.Contains(told.Message, jid) {
		t.Errorf("the caller is told %+v", told)
	}
}
