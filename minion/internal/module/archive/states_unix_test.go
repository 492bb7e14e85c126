//go:build unix

package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"brine/internal/state"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/unpack"
)

const packedTime = 1_600_000_000

// tarOf packs "folder/", "file=content", "symlink->target", "hardlink=>target" and "device!". A name with "suid" is setuid.
func tarOf(t *testing.T, entries ...string) string {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	writer := tar.NewWriter(compressor)
	for _, entry := range entries {
		header, content := &tar.Header{Name: entry, Typeflag: tar.TypeDir, Mode: 0o750, Uid: 4321, Gid: 4321, ModTime: time.Unix(packedTime, 0)}, ""
		if name, link, ok := strings.Cut(entry, "->"); ok {
			header.Name, header.Linkname, header.Typeflag = name, link, tar.TypeSymlink
		} else if name, link, ok := strings.Cut(entry, "=>"); ok {
			header.Name, header.Linkname, header.Typeflag = name, link, tar.TypeLink
		} else if name, text, ok := strings.Cut(entry, "="); ok {
			header.Name, header.Size, header.Typeflag, content = name, int64(len(text)), tar.TypeReg, text
		} else if strings.HasSuffix(entry, "!") {
			header.Typeflag = tar.TypeChar
		}
		if strings.Contains(entry, "suid") {
			header.Mode |= 0o4000
		}
		moduletest.Must(t, writer.WriteHeader(header))
		fmt.Fprint(writer, content)
	}
	moduletest.Must(t, writer.Close())
	moduletest.Must(t, compressor.Close())
	return packed.String()
}

// site is a target folder, beside one that nothing may touch.
type site struct {
	*moduletest.Bed
	t               *testing.T
	folder, outside string
}

func newSite(t *testing.T, entries ...string) site {
	top := t.TempDir()
	s := site{moduletest.New(t, Module()), t, filepath.Join(top, "target"), filepath.Join(top, "outside")}
	s.Write(filepath.Join(s.outside, "victim"), "safe")
	t.Cleanup(func() {
		s.Holds(filepath.Join(s.outside, "victim"), "safe")
		if all, _ := os.ReadDir(s.outside); len(all) != 1 {
			t.Errorf("outside there is %v", all)
		}
	})
	s.Serve("a.tgz", tarOf(t, entries...))
	return s
}

func (s site) with(more string) string {
	return "{name: " + s.folder + ", source: 'salt://a.tgz', " + more + "}"
}
func (s site) at(name string) string          { return filepath.Join(s.folder, name) }
func (s site) apply(more string) state.Result { return s.Apply("archive.extracted", s.with(more)) }
func (s site) converge(more string) state.Result {
	s.t.Helper()
	return s.Converge("archive.extracted", s.with(more))
}

func (s site) stat(name string) fs.FileInfo {
	s.t.Helper()
	info, err := os.Lstat(s.at(name))
	moduletest.Must(s.t, err)
	return info
}

func TestTar(t *testing.T) {
	s := newSite(t, "app/", "app/a=one", "app/deep/b=two", "app/link->/nowhere", "app/hard=>app/a", "app/caf\xe9=latin")
	s.Gives(s.converge("trim_output: 2"), "{'directories_created': ['"+s.folder+"/'], 'extracted_files': ['app', 'app/a']}")
	s.Holds(s.at("app/deep/b"), "two")
	for _, name := range []string{"app", "app/a"} {
		if info := s.stat(name); info.Mode().Perm() != 0o750 || info.ModTime().Unix() != packedTime {
			t.Errorf("%s: %v %v", name, info.Mode(), info.ModTime())
		}
	}
	if target, _ := os.Readlink(s.at("app/link")); target != "/nowhere" || !os.SameFile(s.stat("app/a"), s.stat("app/hard")) {
		t.Error("the links are wrong")
	}

	s.Write(s.at("app/a"), "edited")
	s.Write(s.at("app/extra"), "mine")
	s.Gives(s.apply(""), "{}")
	moduletest.Must(t, os.Remove(s.at("app/deep/b")))
	s.Gives(s.apply("if_missing: "+s.at("app")), "{}")
	s.Gives(s.apply("skip_files_list_verify: True"), "{}")
	s.converge("")
	s.Holds(s.at("app/a"), "one")
	s.Holds(s.at("app/extra"), "mine")

	s.Write(s.at("beside"), "mine")
	s.Gives(s.apply("overwrite: True, clean: True, trim_output: 1"), "{'removed': ['"+s.at("app")+"'], 'extracted_files': ['app']}")
	s.Lacks(s.at("app/extra"))
	s.Holds(s.at("beside"), "mine")
	s.apply("overwrite: True, clean_parent: True")
	s.Lacks(s.at("beside"))
}

func TestFormats(t *testing.T) {
	var zipped bytes.Buffer
	writer := zip.NewWriter(&zipped)
	for _, entry := range []struct {
		name, content string
		mode          fs.FileMode
	}{{`app\a`, "one", 0}, {"app/run", "", 0o755}, {"app/link", "a", fs.ModeSymlink | 0o777}} {
		header := &zip.FileHeader{Name: entry.name, Method: zip.Deflate}
		if entry.mode != 0 {
			header.SetMode(entry.mode)
		}
		file, err := writer.CreateHeader(header)
		moduletest.Must(t, err)
		fmt.Fprint(file, entry.content)
	}
	moduletest.Must(t, writer.Close())
	s := newSite(t)
	s.Serve("a.tgz", zipped.String())
	s.converge("options: -qo")
	s.Holds(s.at("app/link"), "one")
	if plain, program := s.stat("app/a").Mode(), s.stat("app/run").Mode(); plain != 0o644 || program != 0o755 {
		t.Errorf("the modes are %v and %v", plain, program)
	}

	for _, compression := range []string{"bz2", "xz", "zst"} {
		s := newSite(t)
		packed, err := os.ReadFile("testdata/app.tar." + compression)
		moduletest.Must(t, err)
		s.Serve("a.tgz", string(packed[:len(packed)-3]))
		s.Fails(s.apply(""), "damaged")
		s.Lacks(s.folder)
		s.Serve("a.tgz", string(packed))
		s.converge("archive_format: tar")
		s.Holds(s.at("app/a"), "one")
	}
}

func TestOptions(t *testing.T) {
	s := newSite(t, "app-1/", "app-1/a=one", "app-1/b=>app-1/a", "app-1/docs/c=", "app-1/null!")
	const options = `options: "zxf --strip-components 1 --exclude=docs --exclude '*!' -v"`
	s.Fails(s.apply(options), "enforce_toplevel")
	s.Gives(s.converge(options+", enforce_toplevel: False"), "{'directories_created': ['"+s.folder+"/'], 'extracted_files': ['a', 'b']}")
	for _, bad := range []string{"--to-command=id", "-P", "-C /", "z member", "--strip"} {
		s.Fails(s.apply("options: "+bad), "options: ")
	}
	s.Serve("a.tgz", tarOf(t, "./", "./x=", "./y="))
	s.converge("")
}

func TestAHostileArchiveWritesNothing(t *testing.T) {
	s := newSite(t)
	for words, entries := range map[string][]string{
		"could lead out":       {"../outside/victim=owned"},
		"relative names":       {s.outside + "/victim=owned"},
		"without ..":           {"hard=>../outside/victim", "hard=owned"},
		"written through":      {"link->../outside", "link/victim=owned"},
		"both as a folder":     {"link->../outside", "link/", "link/victim=owned"},
		"no file of":           {"link->../outside/victim", "hard=>link"},
		"device":               {"null!"},
		"would replace the ta": {".->../outside"},
	} {
		s.Serve("a.tgz", tarOf(t, append([]string{"first=1"}, entries...)...))
		s.Fails(s.apply("enforce_toplevel: False"), words)
		s.Lacks(s.folder)
	}
	s.Serve("a.tgz", tarOf(t, "link->../outside/victim", "link=owned"))
	s.converge("enforce_toplevel: False")
	s.Holds(s.at("link"), "owned")
}

func TestLinksThatAreThereAreNotWrittenThrough(t *testing.T) {
	s := newSite(t, "app/", "app/sub/victim=owned", "app/soft=owned", "app/hard=owned", "app/lib/x=inside")
	victim := filepath.Join(s.outside, "victim")
	moduletest.Must(t, os.MkdirAll(s.at("app/usr"), 0o755))
	moduletest.Must(t, os.Symlink(s.outside, s.at("app/sub")))
	moduletest.Must(t, os.Symlink(victim, s.at("app/soft")))
	moduletest.Must(t, os.Link(victim, s.at("app/hard")))
	moduletest.Must(t, os.Symlink("usr", s.at("app/lib")))
	s.Fails(s.apply(""), `["app/sub" "app/soft"]`)
	s.Pends(s.Test("archive.extracted", s.with("force: True")))
	if s.stat("app/sub").IsDir() {
		t.Error("a test run removed a link")
	}
	s.converge("force: True")
	s.Holds(s.at("app/usr/x"), "inside")
}

func TestLimits(t *testing.T) {
	s := newSite(t, "a/b/c="+strings.Repeat("0", 100), "d=1")
	for limits, words := range map[unpack.Limits]string{
		{Entries: 1, Bytes: 101, NameBytes: 99}: "entries",
		{Entries: 3, Bytes: 101, NameBytes: 99}: "entries",
		{Entries: 4, Bytes: 101, NameBytes: 5}:  "names",
		{Entries: 4, Bytes: 100, NameBytes: 99}: "expands",
		{Entries: 4, Bytes: 101, NameBytes: 99}: "<nil>",
	} {
		if _, err := (unpack.Archive{Path: filepath.Join(s.Roots, "a.tgz"), Limits: limits}).List(t.Context()); !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("%+v: %v", limits, err)
		}
	}
}

func TestAnUnfinishedExtractionIsDoneAgain(t *testing.T) {
	s := newSite(t, "app/a=one", "app/"+strings.Repeat("n", 300)+"=")
	s.Fails(s.apply("if_missing: "+s.at("app")), "cannot extract")
	s.Serve("a.tgz", tarOf(t, "app/a=two"))
	s.converge("if_missing: " + s.at("app"))
	s.Holds(s.at("app/a"), "two")
}

func TestDownloads(t *testing.T) {
	s := newSite(t)
	versions := map[string]string{"/1": tarOf(t, "app/a=one"), "/2": tarOf(t, "app/a=two")}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, versions[r.URL.Path])
	}))
	defer server.Close()
	from := func(path, hashed, more string) string {
		return fmt.Sprintf("{name: %s, source: '%s%s', source_hash: %x, %s}", s.folder, server.URL, path, sha256.Sum256([]byte(versions[hashed])), more)
	}
	expect := func(count int32) {
		t.Helper()
		if got := requests.Swap(0); got != count {
			t.Errorf("%d downloads, not %d", got, count)
		}
	}

	s.Fails(s.Apply("archive.extracted", from("/1", "/2", "")), "source_hash")
	expect(1)
	s.Converge("archive.extracted", from("/1", "/1", "keep_source: False"))
	expect(1)
	s.Apply("archive.extracted", from("/1", "/1", "overwrite: True"))
	s.Apply("archive.extracted", from("/1", "/1", "overwrite: True"))
	expect(1)
	s.Gives(s.Apply("archive.extracted", from("/2", "/2", "")), "{}")
	s.Converge("archive.extracted", from("/2", "/2", "source_hash_update: True"))
	s.Holds(s.at("app/a"), "two")
	expect(1)
	moduletest.Must(t, os.RemoveAll(s.folder))
	s.Converge("archive.extracted", from("/1", "", "skip_verify: True"))
	expect(1)
}

func TestATestRunTrustsEarlierStates(t *testing.T) {
	s := newSite(t, "app/a=one")
	for _, arguments := range []string{s.with("user: not-yet"), "{name: " + s.folder + ", source: " + s.at("later.tgz") + "}"} {
		s.Pends(s.Test("archive.extracted", arguments))
		s.Fails(s.Apply("archive.extracted", arguments), "")
	}
	s.Lacks(s.folder)
}

func TestOwners(t *testing.T) {
	s := newSite(t, "app/", "app/suid=", "app/hard=>app/suid", "app/var/log=", "app/out->../../outside/victim")
	nobody := s.Nobody()
	owns := func(uid int, names ...string) {
		t.Helper()
		for _, name := range names {
			if got := safefs.IDsOf(s.stat(name)).UID; got != uid {
				t.Errorf("%s belongs to %d, not %d", name, got, uid)
			}
		}
	}
	s.converge("")
	owns(4321, "app", "app/suid", "app/out")
	if s.stat("app/suid").Mode()&fs.ModeSetuid == 0 {
		t.Error("setuid was lost")
	}
	s.converge("user: nobody, enforce_ownership_on: " + s.at("app/var"))
	owns(nobody, "app/var", "app/var/log")
	owns(4321, "app")

	moduletest.Must(t, os.Link(filepath.Join(s.outside, "victim"), s.at("app/planted")))
	s.Gives(s.converge("user: nobody"), "{'updated ownership': True}")
	owns(nobody, "app", "app/suid", "app/out")
	owns(0, ".", "app/planted")

	for _, more := range []string{"user: root", "options: --no-same-owner"} {
		s.apply("overwrite: True, " + more)
		if owns(0, "app/suid"); s.stat("app/suid").Mode()&fs.ModeSetuid != 0 {
			t.Errorf("with %s, another user's program is setuid root", more)
		}
	}
}
