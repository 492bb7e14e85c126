package safefs

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWhichLinksRootFollows(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root checks who owns a link")
	}
	const uid = 4001
	f := newFolder(t)
	top := f.dir
	home, err := MakeFolder(filepath.Join(top, "home/own"), 0o755, IDs{uid, -1})
	f.must(err)
	home.Close()
	f.must(os.Mkdir(filepath.Join(top, "closed"), 0o700))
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
		f.must(os.Symlink(link.target, path))
		f.must(os.Lchown(path, link.owner, -1))
		folder, err := MakeFolder(filepath.Join(path, link.name), 0o755, KeepIDs())
		if _, missing := os.Stat(filepath.Join(path, link.name)); (err == nil) != link.followed || (missing == nil) != link.followed {
			t.Errorf("%s: %v, and %v", link.name, err, missing)
		}
		if err == nil {
			folder.Close()
		}
	}
}
