package value_test

import (
	"math"
	"testing"

	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func TestReprIsPythons(t *testing.T) {
	for want, v := range map[string]value.Value{
		`None`:                     value.None{},
		`False`:                    value.Bool(false),
		`-7`:                       value.Int(-7),
		`2.0`:                      value.Float(2),
		`-0.0`:                     value.Float(math.Copysign(0, -1)),
		`0.0001`:                   value.Float(1e-4),
		`1e-05`:                    value.Float(1e-5),
		`1000000000000000.0`:       value.Float(1e15),
		`1e+16`:                    value.Float(1e16),
		`-inf`:                     value.Float(math.Inf(-1)),
		`nan`:                      value.Float(math.NaN()),
		`"it's"`:                   value.Text("it's"),
		`'\'"\\'`:                  value.Text(`'"\`),
		`'\n\r\t\x1b\x7f\xa0é日🚀'`:  value.Text("\n\r\t\x1b\x7f\u00a0é日🚀"),
		`'\u202e\U000e0001'`:       value.Text("\u202e\U000e0001"),
		`b'a\xc3\xa9\xff'`:         value.Bytes("aé\xff"),
		`{'k': ['a', 1], 'e': {}}`: valuetest.JSON(t, `{"k": ["a", 1], "e": {}}`),
	} {
		if got := value.Repr(v); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestStrLeavesOnlyOutermostTextBare(t *testing.T) {
	text := value.Text("a\n")
	if got := value.Str(text) + value.Str(value.NewList(text)); got != "a\n['a\\n']" {
		t.Errorf("got %q", got)
	}
}

func TestReprOfAValueThatHoldsItself(t *testing.T) {
	entries, shared := value.NewMap(), value.NewList()
	list := value.NewList(entries, shared, shared)
	entries.Set("map", entries).Set("list", list)
	if got := value.Repr(list); got != "[{'map': {...}, 'list': [...]}, [], []]" {
		t.Errorf("got %s", got)
	}
}

func TestTruthy(t *testing.T) {
	for document, want := range map[string]bool{
		`[null, false, 0, 0.0, "", [], {}]`:                  false,
		`[true, -1, 0.1, "0", "False", [null], {"": false}]`: true,
	} {
		for _, v := range valuetest.JSON(t, document).(*value.List).Items {
			if value.Truthy(v) != want {
				t.Errorf("Truthy(%s) is not %v", value.Repr(v), want)
			}
		}
	}
	if value.Truthy(nil) || value.Truthy(value.Bytes("")) || !value.Truthy(value.Bytes("\x00")) {
		t.Error("nil or bytes have the wrong truth")
	}
}

func TestTraverse(t *testing.T) {
	ports := value.NewMap().Set("80", value.Text("text key"))
	ports.Put(value.Int(80), value.Text("hidden"))
	ports.Put(value.Int(443), value.Text("tls"))
	ports.Put(value.Float(1.5), value.Text("float"))
	ports.Put(value.Bool(true), value.Text("truth"))
	grains := valuetest.JSON(t, `{"roles": ["web", "db"], "disks": [{"dev": "sda"}, {"dev": "sdb", "ssd": true}],
		"owner": null, "a:b": {"c": 1}}`).(*value.Map).Set("ports", ports).Set("listed", value.NewList(ports))
	const absent = "absent"
	for _, c := range []struct{ path, delimiter, want string }{
		{"roles:0", ":", "web"},
		{"roles:-1", "", "db"},
		{"roles:2", ":", absent},
		{"roles:-3", ":", absent},
		{"roles:web", ":", absent},
		{"roles:0:0", ":", absent},
		{"roles:99999999999999999999", ":", absent},
		{"disks:dev", ":", "sda"},
		{"disks:ssd", ":", "True"},
		{"disks:1:dev", ":", "sdb"},
		{"ports:80", ":", "text key"},
		{"ports:443", ":", "tls"},
		{"ports:1.5", ":", "float"},
		{"ports:True", ":", "truth"},
		{"listed:443", ":", "tls"},
		{"owner", ":", "None"},
		{"owner:x", ":", absent},
		{"a:b:c", ":", absent},
		{"a:b->c", "->", "1"},
		{"", ":", absent},
	} {
		got := absent
		if v, found := value.Traverse(grains, c.path, c.delimiter); found {
			got = value.Str(v)
		}
		if got != c.want {
			t.Errorf("%s gives %s, want %s", c.path, got, c.want)
		}
	}
}
