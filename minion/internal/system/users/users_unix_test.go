//go:build unix

package users_test

import (
	"os"
	"path/filepath"
	"testing"

	"brine/minion/internal/proc"
)

func TestAccountsThatOnlyGetentKnows(t *testing.T) {
	dir := t.TempDir()
	script := `#!/bin/sh
case "$1 $2" in
"passwd remote" | "passwd 700123") echo remote:x:700123:5::/home/remote:/bin/sh ;;
"group remotes" | "group 700456") echo remotes:x:700456: ;;
"passwd 4294967296") echo root:x:0:0::/root:/bin/sh ;;
*) exit 2 ;;
esac`
	if err := os.WriteFile(filepath.Join(dir, "getent"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	tree := proc.NewRunner(proc.Options{}).NewTree(t.Name())
	defer tree.Close()
	users, ctx := tree.Users(), t.Context()

	uid, _ := users.UserID(ctx, "remote")
	gid, _ := users.GroupID(ctx, "remotes")
	home, _ := users.Home(ctx, "remote")
	got := [...]string{uid, gid, home, users.UserName(ctx, uid), users.GroupName(ctx, gid), users.UserName(ctx, "700999"), users.UserName(ctx, "0")}
	if want := [...]string{"700123", "700456", "/home/remote", "remote", "remotes", "700999", "root"}; got != want {
		t.Errorf("got %q", got)
	}
	for _, name := range []string{"", "no-such-user", "-1", "4294967295", "4294967296"} {
		if id, err := users.UserID(ctx, name); err == nil {
			t.Errorf("%q has the id %s", name, id)
		}
		if found, err := users.User(ctx, name); err == nil {
			t.Errorf("%q is the user %+v", name, found)
		}
	}
}
