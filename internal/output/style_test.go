package output_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"brine/internal/output"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func printed(t testing.TB, style output.Style, v value.Value) string {
	t.Helper()
	var out strings.Builder
	if err := style.Write(&out, v); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func printedResult(t testing.TB, style output.Style, v value.Value, failed bool) string {
	t.Helper()
	var out strings.Builder
	if err := style.WriteResult(&out, "web1", v, failed); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestRecordedCases(t *testing.T) {
	var recording struct {
		Cases []struct {
			Outputter output.Format
			Data      json.RawMessage
			Text      string
			Options   struct {
				Indent  *int          `json:"output_indent"`
				Detail  output.Detail `json:"state_output"`
				Verbose *bool         `json:"state_verbose"`
			}
		}
	}
	data, err := os.ReadFile("testdata/output.json")
	if err = errors.Join(err, json.Unmarshal(data, &recording)); err != nil || len(recording.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range recording.Cases {
		style := output.Style{Format: c.Outputter, Indent: c.Options.Indent, Terminal: true}
		style.Detail, style.HideClean = c.Options.Detail, c.Options.Verbose != nil && !*c.Options.Verbose
		// Salt hides the escape character behind a question mark; we name it.
		expect(t, printed(t, style, valuetest.JSON(t, string(c.Data))), strings.ReplaceAll(c.Text, "?[", `\x1b[`))
	}
}

func TestLineFormats(t *testing.T) {
	numbered := value.NewMap().Set("a", value.Text(""))
	numbered.Put(value.Int(10), value.Text(""))
	numbered.Put(value.Int(9), value.Bytes("\xff"))
	expect(t, printed(t, output.Style{}, numbered), "9:\n    \xff\n10:\na:\n")
	expect(t, printed(t, output.Style{}, valuetest.JSON(t, `["", "a\r\nb\rc\u001b"]`)), "- \n- a\n  b\rc\x1b\n")
	expect(t, printed(t, output.Style{Format: output.Txt}, value.Text("bare")), "bare\n")
	expect(t, printed(t, output.Style{Format: output.JSONL, Indent: new(4)}, valuetest.JSON(t, `{"a": [1]}`)),
		"{\"a\": [1]}\n")
	expect(t, printed(t, output.Style{Format: output.JSON, Indent: new(1 << 30)}, valuetest.JSON(t, `[1]`)),
		"[\n"+strings.Repeat(" ", output.MaxIndent)+"1\n]\n")
}

func TestKeyCannotPoseAsAnotherMinion(t *testing.T) {
	forged := value.NewMap().Set("x\nweb2", value.Bool(true))
	expect(t, printedResult(t, output.Style{Terminal: true}, forged, false),
		"web1:\n    ----------\n    x\\nweb2:\n        True\n")
}

func TestBytesAddsNothing(t *testing.T) {
	style := output.Style{Format: output.Bytes, Colour: true}
	expect(t, printedResult(t, style, value.Bytes("\x00\xff\r\n\x1b"), true), "\x00\xff\r\n\x1b")
	expect(t, printedResult(t, style, value.Text("no newline"), false), "no newline")
	expect(t, printedResult(t, style, valuetest.JSON(t, `{"a": 1}`), false), "{\"a\": 1}\n")
	style.Terminal = true
	expect(t, printedResult(t, style, value.Bytes("\xff\r\n\x1b"), false), "\\xff\n\\x1b")
}

func TestResultIsALabelledDocumentAndRedIfFailed(t *testing.T) {
	answer := valuetest.JSON(t, `{"out": "a\nb", "code": 1}`)
	colours := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for _, format := range []output.Format{output.Nested, output.JSON, output.JSONL, output.YAML, output.Txt,
		output.Table} {
		plain := printed(t, output.Style{Format: format}, value.NewMap().Set("web1", answer))
		expect(t, printedResult(t, output.Style{Format: format}, answer, true), plain)
		coloured := output.Style{Format: format, Colour: true}
		expect(t, printedResult(t, coloured, answer, true), "\x1b[0;31m"+plain+"\x1b[0m")
		expect(t, colours.ReplaceAllString(printedResult(t, coloured, answer, false), ""), plain)
	}
	expect(t, printedResult(t, output.Style{Colour: true}, value.Text("ok"), false),
		"\x1b[0;36mweb1\x1b[0m:\n    \x1b[0;32mok\x1b[0m\n")
	expect(t, printedResult(t, output.Style{Format: output.Quiet, Colour: true}, answer, true), "")
}

func isSafe(text string) bool {
	return utf8.ValidString(text) &&
		!strings.ContainsFunc(text, func(char rune) bool {
			return value.IsControl(char) && char != '\n' && char != '\t'
		})
}

func TestNoFormatLetsAControlCharacterReachATerminal(t *testing.T) {
	for _, v := range valuetest.Samples(500) {
		for _, name := range output.FormatNames() {
			style := output.Style{Format: output.Format(name), Terminal: true}
			if got := printed(t, style, v) + printedResult(t, style, v, false); !isSafe(got) {
				t.Fatalf("%s printed %q", name, got)
			}
		}
	}
}

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"größe\t日本\\ \ufffd\n":     "größe\t日本\\ \ufffd\n",
		"\r\na\r\r\nb\r":           "\na\\x0d\nb\\x0d",
		"\x1b]0;title\a\x00\x7f":   `\x1b]0;title\x07\x00\x7f`,
		"\u009b\u202e\u2066\u2028": `\x9b\u202e\u2066\u2028`,
		"\xff\xe6\x97":             `\xff\xe6\x97`,
	} {
		expect(t, output.Escape(text), want)
	}
}

func FuzzEscape(f *testing.F) {
	f.Add("a\xc2\r\n\x9b\u202e")
	f.Fuzz(func(t *testing.T, text string) {
		if got := output.Escape(text); !isSafe(got) || (isSafe(text) && got != text) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestFormats(t *testing.T) {
	for _, name := range output.FormatNames() {
		format, err := output.ParseFormat(name)
		if err != nil || format.Streams() != (name != "json" && name != "table") {
			t.Errorf("%s: error %v, streams %v", name, err, format.Streams())
		}
	}
	_, err := output.ParseFormat("xml")
	for _, err := range []error{err, output.Style{Format: "xml"}.Write(io.Discard, value.None{})} {
		if err == nil || !strings.Contains(err.Error(), "nested, json, jsonl, yaml, txt, table, quiet, bytes") {
			t.Errorf("got %v", err)
		}
	}
}

func TestWriteErrorsAreReturned(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	for _, name := range output.FormatNames() {
		for _, failed := range []bool{false, true} {
			err := output.Style{Format: output.Format(name), Colour: true}.WriteResult(closed, "web1", value.Text("a"),
				failed)
			if errors.Is(err, io.ErrClosedPipe) != (name != "quiet") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func BenchmarkWrite24MB(b *testing.B) {
	text := value.Text(strings.Repeat("Oct 10 12:00:01 web1 sshd[811]: session opened for \"größe\"\n", 400_000))
	for _, name := range output.FormatNames() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := (output.Style{Format: output.Format(name), Terminal: true}).
					WriteResult(io.Discard, "web1", text, false); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
