package safefs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func (f folder) locate(name string) *Place {
	f.Helper()
	batch := &Batch{}
	place, err := batch.Locate(f.at(name), true)
	f.must(err)
	f.Cleanup(func() {
		place.Close()
		f.must(batch.Sync())
	})
	return place
}

// watchedReader calls a function at the end of its content.
type watchedReader struct {
	io.ReadSeeker
	atEnd func() error
}

func (r watchedReader) Read(buffer []byte) (int, error) {
	n, err := r.ReadSeeker.Read(buffer)
	if n == 0 {
		err = r.atEnd()
	}
	return n, err
}

func TestNewContentIsPrivateUntilItIsWhole(t *testing.T) {
	f := newFolder(t, "f", "old")
	from := watchedReader{strings.NewReader("secret"), func() error {
		f.holds("f", "old")
		temps, err := filepath.Glob(f.at(".tmp-*"))
		f.must(err)
		if info, err := os.Stat(temps[0]); err != nil || info.Mode() != 0o600 {
			t.Errorf("the new file is %v: %v", info, err)
		}
		return io.EOF
	}}
	f.must(f.locate("f").Install(f.ctx, Content{From: from, Rights: Rights{Mode: new(fs.FileMode(0o640))}}))
	f.holds("f", "secret")
}

func TestAFailedInstallLeavesTheOldFile(t *testing.T) {
	f := newFolder(t, "f", "old")
	err := f.locate("f").Install(f.ctx, Content{From: watchedReader{strings.NewReader("part"), func() error { return unix.EIO }}})
	if entries, _ := os.ReadDir(f.dir); !errors.Is(err, unix.EIO) || len(entries) != 1 {
		t.Errorf("the failure is %v, and the directory has %v", err, entries)
	}
	f.holds("f", "old")
}

func TestOnlyANewFileWaitsForTheBatch(t *testing.T) {
	f := newFolder(t, "old", "x")
	for name, waits := range map[string]bool{"old": false, "new": true} {
		place := f.locate(name)
		f.must(place.Install(f.ctx, Content{From: strings.NewReader("y"), Renewable: true}))
		if place.batch.noted[place.Path] != waits || !place.batch.noted[f.dir] {
			t.Errorf("after writing %s, the batch has %v", name, place.batch.unsynced)
		}
	}
}

func TestAPlaceStaysInItsDirectory(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root holds the directories on the way")
	}
	f := newFolder(t, "home/sub/f", "old", "etc/f", "kept")
	f.must(os.Chown(f.at("home"), 4001, 4001))
	place := f.locate("home/sub/f")
	f.must(os.Rename(f.at("home/sub"), f.at("home/moved")))
	f.must(os.Symlink(f.at("etc"), f.at("home/sub")))
	f.must(place.Install(f.ctx, Content{From: strings.NewReader("new")}))
	f.holds("home/moved/f", "new")
	f.holds("etc/f", "kept")
}

func TestAFileThatCannotBeReplacedIsWrittenInPlace(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("no directory is closed to root")
	}
	f := newFolder(t, "closed/f", "a longer text")
	f.must(os.Chmod(f.at("closed"), 0o555))
	defer func() { f.must(os.Chmod(f.at("closed"), 0o755)) }()
	f.must(f.locate("closed/f").Install(f.ctx, Content{From: strings.NewReader("new")}))
	f.holds("closed/f", "new")
}

func TestAnAccessListIsNoWiderThanTheNewMode(t *testing.T) {
	// The owner, the user 4001, the group, the mask and others may all read.
	const list = "\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00\xa1\x0f\x00\x00" +
		"\x04\x00\x04\x00\xff\xff\xff\xff" + "\x10\x00\x04\x00\xff\xff\xff\xff" + "\x20\x00\x04\x00\xff\xff\xff\xff"
	f := newFolder(t, "old", "")
	if err := unix.Setxattr(f.at("old"), accessList, []byte(list), 0); err != nil {
		t.Skip("the file system has no access lists:", err)
	}
	next, err := os.OpenFile(f.at("new"), os.O_CREATE|os.O_WRONLY, 0o600)
	f.must(err)
	defer next.Close()
	f.must(copyAttributes(next, f.at("old"), 0o600))
	size, err := unix.Getxattr(f.at("new"), accessList, nil)
	if info, _ := next.Stat(); err != nil || size != len(list) || info.Mode() != 0o600 {
		t.Errorf("the new file has the mode %v and a list of %d bytes: %v", info.Mode(), size, err)
	}
}

// folder is a temporary directory.
type folder struct {
	*testing.T
	dir string
	ctx context.Context
}

// newFolder takes pairs of a name and its content.
func newFolder(t *testing.T, files ...string) folder {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	f := folder{t, dir, t.Context()}
	f.must(err)
	for pair := range slices.Chunk(files, 2) {
		f.put(pair[0], pair[1])
	}
	return f
}

func (f folder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) at(name string) string { return filepath.Join(f.dir, name) }

func (f folder) put(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.at(name)), 0o755))
	f.must(os.WriteFile(f.at(name), []byte(content), 0o644))
}

func (f folder) holds(name, want string) {
	f.Helper()
	if got, err := os.ReadFile(f.at(name)); string(got) != want || err != nil {
		f.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}
