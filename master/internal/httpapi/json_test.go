package httpapi

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"brine/internal/api"
)

func TestRequestIsExactlyOneObjectOfKnownFields(t *testing.T) {
	for body, good := range map[string]bool{
		`{"tgt": "a", "fun": "test.ping"}` + "\n": true,
		`{"tgt": "a"} {"tgt": "*"}`:               false,
		`{"tgt": "a", "Tgt": "*"}`:                false,
		`{"tgt": "a", "rollout": {"size": "1"}}`:  false,
		`["tgt"]`:                                 false,
		``:                                        false,
	} {
		if err := decodeStrictly(strings.NewReader(body), &api.Submission{}); (err == nil) != good {
			t.Errorf("%s gave %v", body, err)
		}
	}
}

func FuzzDecodeSubmission(f *testing.F) {
	f.Add([]byte(`{"tgt": "a", "fun": "cmd.run", "arg": ["ls"], "subset": 1, "rollout": {"batch": "10%"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second api.Submission
		if decodeStrictly(bytes.NewReader(data), &first) != nil {
			return
		}
		again, err := json.Marshal(first)
		if err == nil {
			err = decodeStrictly(bytes.NewReader(again), &second)
		}
		if err != nil || second.Target != first.Target {
			t.Errorf("%s came back as %s: %v", data, again, err)
		}
	})
}
