package grains_test

import (
	"testing"

	"brine/internal/language/render"
	"brine/internal/module/all"
	"brine/internal/value"
)

// A minion chooses its grains, so no part of one may become structure in a pillar file on the master.
func TestASanitizedSerialNumberStaysOneValue(t *testing.T) {
	scope := &render.Scope{
		Functions: all.Functions, Opts: value.NewMap(), Pillar: value.NewMap(),
		Grains: value.NewMap().Set("serialnumber", value.Text("x\nadmin: true\n#       ")),
	}
	source := "serial: {{ salt.grains.item('serialnumber', sanitize=True).serialnumber }}"
	document, err := scope.DistrustMinion().DocumentOf(t.Context(), render.File{}, []byte(source), nil)
	if err != nil {
		t.Fatal(err)
	}
	if data := document.Root.Value.(*value.Map); data.Len() != 1 {
		t.Errorf("got %s", value.Repr(data))
	}
}
