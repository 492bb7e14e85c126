package file

import (
	"testing"
)

func TestOnWindows(t *testing.T) {
	b := newBed(t, disk{"lf": "a\n"})
	b.Serve("t/s/f", "x")
	b.converge("managed", `{name: "@/d/f", contents: [a, b], makedirs: true}`)
	b.converge("managed", `{name: "@/d/f", contents: [a, c], backup: minion}`)
	b.converge("replace", `{name: "@/d/f", pattern: c$, repl: d}`)
	b.converge("append", `{name: "@/lf", text: b}`)
	b.converge("copy", `{name: "@/copy", source: "@/d"}`)
	b.converge("rename", `{name: "@/moved", source: "@/copy"}`)
	b.converge("recurse", `{name: "@/d", source: "salt://t", clean: true}`)
	b.converge("absent", `{name: "@/moved/f.bak"}`)
	b.holds(disk{"d/s/f": "x", "lf": "a\nb\n", "moved/f": "a\r\nd\r\n"})
	for _, argument := range []string{"mode: 600", "user: Administrator", "group: Users"} {
		b.refuses("managed", `{name: "@/lf", `+argument+"}", "not applied on Windows")
		b.refuses("directory", `{name: "@/d", `+argument+"}", "not applied on Windows")
	}
}
