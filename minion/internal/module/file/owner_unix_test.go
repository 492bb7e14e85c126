//go:build unix

package file

import (
	"io/fs"
	"os"
	"testing"

	"brine/minion/internal/system/safefs"
)

func newRootBed(t *testing.T, files disk) *bed {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	return newBed(t, files)
}

func (b *bed) give(id int, names ...string) {
	b.t.Helper()
	for _, name := range names {
		b.must(os.Lchown(b.At(name), id, id))
	}
}

func (b *bed) belongTo(owner string, names ...string) {
	b.t.Helper()
	for _, name := range names {
		info, err := safefs.Stat(b.At(name), false)
		b.must(err)
		if got := info.UID + ":" + info.GID; got != owner {
			b.t.Fatalf("%s belongs to %s, not %s", name, got, owner)
		}
	}
}

func TestOwners(t *testing.T) {
	b := newRootBed(t, disk{"f": "a", "d/s/f": "", "d/l": "-> ../f", "link": "-> x"})
	b.reports(b.converge("managed", `{name: "@/a/f", user: 4001, group: 4002, makedirs: true, contents: x}`), `{diff: New file, user: 4001, group: 4002}`)
	b.belongTo("4001:4002", "a", "a/f")

	b.give(4003, "f")
	b.converge("managed", `{name: "@/f", contents: b}`)
	b.converge("replace", `{name: "@/f", pattern: b, repl: c}`)
	b.converge("directory", `{name: "@/d", user: 4001, group: 4001, recurse: [user, group]}`)
	b.belongTo("4001:4001", "d", "d/s", "d/s/f", "d/l")
	b.belongTo("4003:4003", "f", "f.bak")

	b.converge("copy", `{name: "@/same", source: "@/d", preserve: true}`)
	b.belongTo("4001:4001", "same", "same/s/f", "same/l")
	b.converge("copy", `{name: "@/ours", source: "@/d"}`)
	b.belongTo("0:0", "ours", "ours/s/f", "ours/l")

	b.reports(b.converge("symlink", `{name: "@/link", target: x, user: 4001, group: 4002}`), `{ownership: "4001:4002"}`)
	b.converge("symlink", `{name: "@/link", target: y, inherit_user_and_group: true}`)
	b.belongTo("4001:4002", "link")
	b.converge("symlink", `{name: "@/link", target: y}`)
	b.belongTo("0:0", "link")

	if result := b.converge("managed", `{name: "@/f", owner: root}`); len(result.Warnings) != 1 {
		t.Errorf("owner gave the warnings %q", result.Warnings)
	}
	b.belongTo("0:4003", "f")
}

func TestSetIDBitsDoNotChangeHands(t *testing.T) {
	b := newRootBed(t, disk{"d/tool": "", "named": ""})
	for _, name := range []string{"d/tool", "named"} {
		b.give(4001, name)
		b.must(os.Chmod(b.At(name), 0o755|fs.ModeSetuid))
	}
	b.converge("copy", `{name: "@/copy", source: "@/d"}`)
	b.converge("directory", `{name: "@/d", user: root, recurse: [user]}`)
	b.hasMode("0755", "d/tool", "copy/tool")
	b.converge("managed", `{name: "@/named", user: root, mode: 4755}`)
	b.hasMode("4755", "named")
}

func TestAUsersLinkLeadsOnlyToTheUsersFiles(t *testing.T) {
	b := newRootBed(t, disk{
		"etc/f": "a\n", "home/file": "-> ../etc/f", "home/dir": "-> @/etc", "home/new": "-> ../etc/new",
		"home/current": "-> release", "home/release/f": "a\n", "home/roots": "-> ../etc",
	})
	b.Serve("t/f", "x")
	b.give(4001, "home", "home/file", "home/dir", "home/new", "home/current", "home/release")
	for _, c := range [][2]string{
		{"managed", `name: "@/home/file", user: 4001`},
		{"managed", `name: "@/home/new", contents: x`},
		{"managed", `name: "@/home/dir/f", contents: x`},
		{"append", `name: "@/home/file", text: x`},
		{"directory", `name: "@/home/dir", user: 4001, recurse: [user]`},
		{"directory", `name: "@/home/dir", clean: true`},
		{"recurse", `name: "@/home/dir", source: "salt://t"`},
		{"absent", `name: "@/home/dir/f"`},
		{"copy", `name: "@/home/copy", source: "@/home/file", user: 4001`},
	} {
		b.refuses(c[0], "{"+c[1]+"}", "refusing to follow @/home/")
	}
	b.converge("append", `{name: "@/home/current/f", text: x}`)
	b.converge("append", `{name: "@/home/roots/f", text: x}`)
	b.converge("absent", `{name: "@/home/dir"}`)
}
