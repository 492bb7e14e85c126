package saltapi

import (
	"strings"
	"testing"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
)

func TestResultBeyondTheLimitNamesItsJob(t *testing.T) {
	target := store.Target{Job: jobs.Key{ID: "20310405060708000000"}, Return: value.PackText("result")}
	gathered := &reply{size: maxAnswer - len(target.Return)}
	if got, err := gathered.returnOf(target); err != nil || got != value.Text("result") {
		t.Errorf("the last that fits is %v, %v", got, err)
	}
	if got, err := gathered.returnOf(target); err != nil || !strings.Contains(value.Str(got), "ctl job show 20310405060708000000") {
		t.Errorf("the first that does not fit is %v, %v", got, err)
	}
}
