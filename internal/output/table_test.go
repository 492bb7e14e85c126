package output_test

import (
	"strings"
	"testing"

	"brine/internal/output"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func TestTable(t *testing.T) {
	for document, want := range map[string]string{
		`{"web2": true, "db": "a\nb"}`: `
minion  return
db      a\nb
web2    True
`,
		`{"a": {"os": "日本語", "cpus": 4}, "b": {"cpus": 32, "os": "e\u0301", "ip": ["::1"]}, "c": "no answer"}`: `
minion  os      cpus  ip       return
a       日本語  4     -        -
b       e` + "\u0301" + `       32    ['::1']  -
c       -       -     -        no answer
`,
		`{"a": {"return": 1, "state": "ok"}, "b": "lost"}`: `
minion  return  state
a       1       ok
b       lost    -
`,
		`[{"id": 1}, {"id": 2}]`: "\nid\n1\n2\n",
		`{"a": {}}`:              "\nminion  return\na       {}\n",
		`7`:                      "\nreturn\n7\n",
		`{}`:                     "\n",
	} {
		expect(t, printed(t, output.Style{Format: output.Table}, valuetest.JSON(t, document)), want[1:])
	}
}

func TestTableShowsAnswersWholeWhenColumnsWouldNotDo(t *testing.T) {
	wide, alike := value.NewMap(), value.NewMap().Set("1", value.Text("text"))
	alike.Put(value.Int(1), value.Text("number"))
	for key := range output.MaxTableColumns + 1 {
		wide.Put(value.Int(key), value.None{})
	}
	for _, answer := range []value.Value{wide, alike} {
		expect(t, printedResult(t, output.Style{Format: output.Table}, answer, false),
			"minion  return\nweb1    "+value.Repr(answer)+"\n")
	}
}

func TestWriteColumns(t *testing.T) {
	long := strings.Repeat("x", output.MaxColumnWidth+1)
	var out strings.Builder
	err := output.WriteColumns(&out, []string{"ID", "STATE"}, [][]string{
		{"a\x1b\n", "up"}, {"🚀", "down\t", "extra"}, {"short", ""}, {long, "up"},
	})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, out.String(), `ID       STATE
a\x1b\n  up
🚀       down\t  extra
short
`+long+"  up\n")
}
