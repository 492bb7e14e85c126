//go:build unix

package safepath

import (
	"os"
	"path/filepath"
	"testing"

	"brine/minion/internal/states/toolstate/tooltest"
)

func TestWhichLinksRootFollows(t *testing.T) {
	uid, top := tooltest.Nobody(t)
	home, err := Make(filepath.Join(top, "home/own"), 0o755, Owner{uid, -1})
	tooltest.Must(t, err)
	home.Close()
	tooltest.Must(t, os.Mkdir(filepath.Join(top, "closed"), 0o700))
	for _, link := range []struct {
		name, target string
		owner        int
		followed     bool
	}{
		{"to-own", "../home/own", uid, true},
		{"roots", "../closed", 0, true},
		{"to-closed", "../closed", uid, false},
		{"by-way-of-roots", "roots", uid, false},
		{"loop", "loop", 0, false},
	} {
		path := filepath.Join(top, "home", link.name)
		tooltest.Must(t, os.Symlink(link.target, path))
		tooltest.Must(t, os.Lchown(path, link.owner, -1))
		folder, err := Make(filepath.Join(path, link.name), 0o755, Unchanged())
		if _, missing := os.Stat(filepath.Join(path, link.name)); (err == nil) != link.followed || (missing == nil) != link.followed {
			t.Errorf("%s: %v, and %v", link.name, err, missing)
		}
		if err == nil {
			folder.Close()
		}
	}
}
