package function

import (
	"testing"

	"brine/internal/value"
	"brine/jobs"
)

func TestEachFormKeepsItsMeaning(t *testing.T) {
	spec := Spec{Name: "test.arg", Rest: &Param{Name: "args", Type: Any}, Keywords: &Param{Name: "kwargs", Type: Any}}
	call := jobs.Call{Function: spec.Name, Words: []string{"7"}}
	call.Add(jobs.Quoted, "7")
	call.Add(jobs.Quoted, "k=2")
	call.AddValue(value.Text("runas=root"))
	call.AddValue(value.NewList(value.Float(1.5)))
	if err := call.AddKeyword("s", value.Text("8")); err != nil || call.Validate() != nil {
		t.Fatal(err, call.Validate())
	}
	args, err := spec.BindCall(call)
	if err != nil {
		t.Fatal(err)
	}
	got := value.Repr(value.NewList(value.NewList(args.rest...), args.keywords))
	if want := `[[7, '7', 'runas=root', [1.5]], {'k': 2, 's': '8'}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if call.AddKeyword("a=b", value.None{}) == nil || (jobs.Call{Function: "a.b", Words: []string{"x"}, Forms: "?"}).Validate() == nil {
		t.Error("a bad name or form was taken")
	}
}
