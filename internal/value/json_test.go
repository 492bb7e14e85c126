package value_test

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func TestJSONKeepsOrderAndNumberTypes(t *testing.T) {
	const document = `{"z": [2, 2.0, -0.0, 1e+16, 9223372036854775807], "a": {"": null, "t": true}, "e": [[], {}], "s": "é<&>\"\\\n"}`
	if got := string(value.AppendJSON([]byte("> "), valuetest.JSON(t, document), -1)); got != "> "+document {
		t.Errorf("got %s", got)
	}
}

func TestJSONIndents(t *testing.T) {
	v := valuetest.JSON(t, `{"a": [1, {}]}`)
	for indent, want := range map[int]string{0: "{\n\"a\": [\n1,\n{}\n]\n}", 1: "{\n \"a\": [\n  1,\n  {}\n ]\n}"} {
		if got := string(value.AppendJSON(nil, v, indent)); got != want {
			t.Errorf("indent %d gives %q", indent, got)
		}
	}
}

func TestJSONForWhatItCannotHold(t *testing.T) {
	keyed := value.NewMap()
	for _, key := range []value.Value{value.Int(1), value.Bool(true), value.None{}, value.Float(2), value.Float(math.Inf(1))} {
		keyed.Put(key, value.Int(0))
	}
	for want, v := range map[string]value.Value{
		"\"a\ufffd\ufffdé\"":   value.Bytes("a\xff\xc3é"),
		`"plain"`:              value.Bytes("plain"),
		`["NaN", "-Infinity"]`: value.NewList(value.Float(math.NaN()), value.Float(math.Inf(-1))),
		`{"1": 0, "true": 0, "null": 0, "2.0": 0, "Infinity": 0}`: keyed,
	} {
		if got := string(value.AppendJSON(nil, v, -1)); got != want || value.FitsJSON(v) {
			t.Errorf("got %s (fits: %v), want %s", got, value.FitsJSON(v), want)
		}
	}
}

func TestJSONEscapesWhatATerminalActsOn(t *testing.T) {
	const document = `"\u0000\b\f\r\t\u001b\u007f\u0080\u009f\u2028\u2029\u202a\u202e\u2066\u2069"`
	if got := string(value.AppendJSON(nil, valuetest.JSON(t, document), -1)); got != document {
		t.Errorf("got %q", got)
	}
}

func TestFitsJSONSaysWhatComesBack(t *testing.T) {
	for _, v := range valuetest.Samples(2000) {
		document := value.AppendJSON(nil, v, 2)
		back, err := value.ParseJSON(document)
		if err != nil || !json.Valid(document) {
			t.Fatalf("%s is not valid: %v", document, err)
		}
		if value.Equal(v, back) != value.FitsJSON(v) {
			t.Fatalf("FitsJSON(%s) is %v, and %s came back", value.Repr(v), value.FitsJSON(v), value.Repr(back))
		}
	}
}

func TestParseJSONErrors(t *testing.T) {
	for document, want := range map[string]string{
		``:                    "byte 1: expected a value, but the data ends",
		`[1,]`:                `byte 4: expected a value, found "]"`,
		`[1 2]`:               "expected ',' or ']'",
		`{a: 1}`:              "a key in double quotes",
		`{"a" 1}`:             "expected ':'",
		`01`:                  "the end of the document",
		`1.`:                  "a digit",
		`NaN`:                 "expected a value",
		`9223372036854775808`: "does not fit in 64 bits",
		`1e999`:               "does not fit in 64 bits",
		`"a\"`:                "no closing quote",
		`"\u12"`:              "an escape",
		"\"a\nb\"":            "must be escaped",
		"\"\xff\"":            "not UTF-8",
	} {
		if _, err := value.ParseJSON([]byte(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", document, err, want)
		}
	}
}

func TestJSONLimits(t *testing.T) {
	deepest := valuetest.JSON(t, strings.Repeat("[", value.MaxDepth)+strings.Repeat("]", value.MaxDepth))
	if !value.FitsJSON(deepest) {
		t.Error("the deepest value does not fit")
	}
	half := value.NewList(slices.Repeat([]value.Value{value.Int(0)}, value.MaxItems/2-1)...)
	if !value.FitsJSON(value.NewList(half, half)) {
		t.Error("the largest value does not fit")
	}
	for want, v := range map[string]value.Value{"deep": value.NewList(deepest), "items": value.NewList(half, half, value.Int(0))} {
		_, err := value.ParseJSON(value.AppendJSON(nil, v, -1))
		if err == nil || !strings.Contains(err.Error(), want) || value.FitsJSON(v) {
			t.Errorf("%s: got %v, and FitsJSON says %v", want, err, value.FitsJSON(v))
		}
	}
}

// encoding/json is the judge of what is valid and what it means.
func FuzzParseJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -2.5E3, null], "a": true}`, ` "\ud83d\ude80 \ud83d\u0041 \ude80\\" `, `"\/\b\u00E9\ud83d\n"`, `-0`, `[{}`, "\"\\u+123\"",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := value.ParseJSON(data)
		var want, got any
		wantErr := json.Unmarshal(data, &want)
		if err != nil {
			beyondLimits := strings.Contains(err.Error(), "64 bits") || strings.Contains(err.Error(), "deep")
			if wantErr == nil && utf8.Valid(data) && !beyondLimits {
				t.Fatalf("refused valid JSON: %v", err)
			}
			return
		}
		err = json.Unmarshal(value.AppendJSON(nil, parsed, -1), &got)
		if wantErr != nil || err != nil || !reflect.DeepEqual(got, want) || !value.FitsJSON(parsed) {
			t.Fatalf("got %v (%v), want %v (%v)", got, err, want, wantErr)
		}
	})
}

func BenchmarkJSON(b *testing.B) {
	for name, v := range map[string]value.Value{
		"tiny": valuetest.JSON(b, `{"id": "web1", "state": "succeeded", "retcode": 0, "return": true}`),
		"24MB": value.Text(strings.Repeat("Oct 10 12:00:01 web1 sshd[811]: session opened for \"größe\"\n", 400_000)),
	} {
		document := value.AppendJSON(nil, v, -1)
		b.Run("append/"+name, func(b *testing.B) {
			for b.Loop() {
				value.AppendJSON(nil, v, -1)
			}
		})
		b.Run("parse/"+name, func(b *testing.B) {
			for b.Loop() {
				if _, err := value.ParseJSON(document); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
