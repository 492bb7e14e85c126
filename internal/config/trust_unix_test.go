//go:build unix

package config

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// linkedTree has a configuration in etc/conf, one of whose files is a link.
func linkedTree(t *testing.T) (top, dir string) {
	top = files{
		"etc/conf/minion": "", "etc/conf/minion.d/a.conf": "", "etc/conf/grains": "", "etc/conf/minion_id": "", "far/b": "",
	}.write(t)
	dir = filepath.Join(top, "etc/conf")
	equal(t, os.Symlink("../../../far/b", filepath.Join(dir, "minion.d/b.conf")), nil)
	equal(t, os.Symlink(os.DevNull, filepath.Join(dir, "minion.d/off.conf")), nil)
	return top, dir
}

func TestAConfigurationThatOthersCanChangeIsRefused(t *testing.T) {
	const stranger = 54321
	changes := map[string]func(string) error{"open to all": func(path string) error { return os.Chmod(path, 0o777) }}
	if os.Geteuid() == 0 {
		changes["another's"] = func(path string) error { return os.Chown(path, stranger, -1) }
		changes["open to a group"] = func(path string) error {
			equal(t, os.Chown(path, -1, stranger), nil)
			return os.Chmod(path, 0o770)
		}
	}
	for name, change := range changes {
		for _, part := range []string{"etc", "etc/conf", "etc/conf/minion", "etc/conf/minion.d", "etc/conf/minion.d/a.conf",
			"etc/conf/grains", "etc/conf/minion_id", "far", "far/b"} {
			top, dir := linkedTree(t)
			equal(t, change(filepath.Join(top, part)), nil)
			if _, _, err := LoadMinion(dir); !strings.Contains(fmt.Sprint(err), "/"+part+" ") || strings.Contains(err.Error(), "\n") {
				t.Errorf("%s is %s: got %v, want one line that names it", part, name, err)
			}
			if _, err := MinionSocket(dir); err != nil {
				t.Errorf("%s is %s, and the daemon cannot be found: %v", part, name, err)
			}
		}
	}
}

func TestAStickyFolderMayOnlyBeOnTheWay(t *testing.T) {
	for part, accepted := range map[string]bool{"etc": true, "far": true, "etc/conf": false, "etc/conf/minion.d": false} {
		top, dir := linkedTree(t)
		equal(t, os.Chmod(filepath.Join(top, part), 0o777|fs.ModeSticky), nil)
		if _, _, err := LoadMinion(dir); (err == nil) != accepted {
			t.Errorf("%s: got %v", part, err)
		}
	}
}
