package secrets

import (
	"bytes"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
)

func password(text string) *value.Map { return value.NewMap().Set("password", value.Text(text)) }

func TestAReplacedSecretStaysAndAJobsOwnGoes(t *testing.T) {
	t.Parallel()
	var known Known
	job := jobs.Key{ID: "1"}
	known.Learn(nil, password("earlier"))
	known.Learn(nil, password("current"))
	known.Lend(job, password("the-jobs"))
	during := known.Mask().Text("earlier current the-jobs")
	known.Forget(job)
	after := known.Mask().Text("earlier current the-jobs")
	if during != "<hidden> <hidden> <hidden>" || after != "<hidden> <hidden> the-jobs" {
		t.Errorf("during the job: %s; after it: %s", during, after)
	}
	metadata, _ := value.Pack(password("current"))
	if got := known.Trigger(&jobs.Trigger{Schedule: "a", Metadata: metadata}); !bytes.Contains(got.Metadata, []byte("<hidden>")) {
		t.Errorf("the metadata is %q", got.Metadata)
	}
}

func TestOnlyTheAnswerOfPillarFunctionsIsLeftClear(t *testing.T) {
	t.Parallel()
	var known Known
	known.Learn(nil, password("current"))
	for _, c := range []struct {
		function string
		state    jobs.State
		want     string
	}{
		{"pillar.get", jobs.Succeeded, "current"},
		{"pillar.get", jobs.Failed, "<hidden>"},
		{"state.show_sls", jobs.Succeeded, "<hidden>"},
	} {
		traits := map[string]function.Traits{"pillar.get": function.ShowsPillar, "state.show_sls": function.ReturnsPillar}
		got := Result(known.Mask(), &function.Spec{Traits: traits[c.function]}, jobs.Call{Function: c.function},
			jobs.Result{State: c.state, Return: value.PackText("current")})
		if !bytes.Equal(got.Return, value.PackText(c.want)) {
			t.Errorf("%s that has %s gives %q", c.function, c.state, got.Return)
		}
	}
}

func TestASlowPillarHoldsUpJobsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fetches atomic.Int32
		known := &Known{HasPillar: func() bool { return true }}
		known.Fetch = func() {
			fetches.Add(1)
			time.Sleep(time.Hour)
			known.Learn(nil, nil)
		}
		start := time.Now()
		known.Await(t.Context())
		known.Await(t.Context())
		if waited := time.Since(start); waited != fetchPatience {
			t.Errorf("two jobs waited %v", waited)
		}
		time.Sleep(2 * time.Hour)
		if known.Await(t.Context()); fetches.Load() != 1 || NeededBy(&function.Spec{Traits: function.NoText}) {
			t.Errorf("there were %d fetches, or a ping needs one", fetches.Load())
		}
	})
}
