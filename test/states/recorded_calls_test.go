//go:build unix

package states_test

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"brine/test/rig"
)

// recordedCalls is a file of function calls with Salt's answers. The command test/record writes it.
type recordedCalls struct {
	Pillar, Grains map[string]any
	Seed           map[string]string
	Cases          []recordedCall
}

type recordedCall struct {
	Call, Omit []string
	Want       json.RawMessage
	Fails      bool
}

func TestRecordedCalls(t *testing.T) {
	paths, err := filepath.Glob("testdata/calls/*.json")
	must(t, err)
	equal(t, len(paths) > 0, true)
	for _, path := range paths {
		file := rig.Decode[recordedCalls](t, read(t, path))
		for _, c := range file.Cases {
			t.Run(filepath.Base(path)+"/"+c.Call[0], func(t *testing.T) {
				t.Parallel()
				replayCall(t, file, c)
			})
		}
	}
}

func replayCall(t *testing.T, file recordedCalls, c recordedCall) {
	if c.Want == nil && !c.Fails {
		t.Fatal("this call has no answer yet; record it with go run ./test/record")
	}
	encode := func(data map[string]any) string {
		if data == nil {
			return "{}"
		}
		text, err := json.Marshal(data)
		must(t, err)
		return string(text)
	}
	h := newHost(t, "grains: "+encode(file.Grains))
	rig.WriteFile(t, filepath.Join(h.pillars, "top.sls"), "base: {'*': [recorded, data]}")
	rig.WriteFile(t, filepath.Join(h.pillars, "recorded.sls"), "#!json\n"+encode(file.Pillar))
	for name, content := range file.Seed {
		rig.WriteFile(t, filepath.Join(h.root, name), content)
	}
	var words []string
	for _, word := range c.Call {
		words = append(words, strings.ReplaceAll(word, "<root>", h.root))
	}
	result := rig.Run(t, localCall(h.dir, words...)...)
	if (result.Status != 0) != c.Fails {
		t.Fatalf("%q: got %+v; want failure %t", c.Call, result, c.Fails)
	}
	if c.Want == nil {
		return
	}
	got := rig.Decode[map[string]any](t, strings.ReplaceAll(result.Stdout, h.root, "<root>"))["local"]
	if fields, isMap := got.(map[string]any); isMap {
		for _, key := range append([]string{"pid"}, c.Omit...) {
			delete(fields, key)
		}
	}
	if !reflect.DeepEqual(got, rig.Decode[any](t, string(c.Want))) {
		t.Errorf("%q: got %v; want %s", c.Call, got, c.Want)
	}
}
