package fetch

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/config"
	"brine/internal/filetree"
	"brine/minion/internal/fileclient"
	"brine/proto"
)

// bed is a minion with a master's file roots, whose messages pass through the codec.
type bed struct {
	t           *testing.T
	root, state string
	roots       *filetree.Tree
	// latency, in a synctest bubble, makes the clock count the round trips that are waited for.
	latency time.Duration

	mu sync.Mutex
	// described has the paths that the master has hashed for the minion.
	described []string
}

func newBed(t *testing.T) *bed {
	b := &bed{t: t, root: t.TempDir(), state: filepath.Join(t.TempDir(), "state")}
	b.roots = filetree.New(func() []config.FileRoot {
		return []config.FileRoot{{Env: "base", Dirs: []string{b.root}}, {Env: "dev", Dirs: []string{filepath.Join(b.root, "dev")}}}
	})
	return b
}

func (b *bed) answer(ctx context.Context, request proto.Message) (proto.Message, error) {
	if err := proto.Unmarshal(proto.Marshal(request), request); err != nil {
		b.t.Errorf("the master would close the link: %v", err)
	}
	time.Sleep(b.latency)
	reply, err := b.roots.Answer(ctx, request)
	if page, ok := reply.(*proto.FilePage); ok {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, entry := range page.Entries {
			if entry.Stamp != 0 {
				b.described = append(b.described, entry.Path)
			}
		}
	}
	return reply, err
}

func (b *bed) open() *Sources {
	s := New(fileclient.New(b.answer, filepath.Join(b.state, "files"), fileclient.CacheLimit), filepath.Join(b.state, "sources"))
	b.t.Cleanup(s.Close)
	return s
}

func (b *bed) write(name, content string) (path string) {
	b.t.Helper()
	path = filepath.Join(b.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o640)); err != nil {
		b.t.Fatal(err)
	}
	return path
}

// content returns what the first of some sources holds.
func content(t *testing.T, s *Sources, requests ...Request) (string, error) {
	found, err := s.First(t.Context(), requests)
	if err != nil {
		return "", err
	}
	data, err := found.read(t.Context())
	return string(data), err
}

func expectContent(t *testing.T, s *Sources, want string, requests ...Request) {
	t.Helper()
	if got, err := content(t, s, requests...); err != nil || got != want {
		t.Fatalf("%+v: got %.40q, %v; want %.40q", requests, got, err, want)
	}
}

func expectError(t *testing.T, s *Sources, want string, requests ...Request) error {
	t.Helper()
	_, err := content(t, s, requests...)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("%+v: got %v, want %q", requests, err, want)
	}
	return err
}

func sha(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// run reads files whose content is their name, each behind an alternative that is absent, and counts the round trips.
func (b *bed) run(names []string) int {
	s, began := b.open(), time.Now()
	b.described = nil
	for _, name := range names {
		expectContent(b.t, s, name, Request{Source: "salt://" + name + ".web1"}, Request{Source: "salt://" + name})
	}
	s.Close()
	return int(time.Since(began) / b.latency)
}

func TestRoundTrips(t *testing.T) {
	for _, test := range []struct {
		layout         string
		unnamed, first int
	}{{"conf/%d", 0, 14}, {"%d", 0, 14}, {"app%d/files/conf", 0, 16}, {"app%d/files/conf", 3000, 50}} {
		synctest.Test(t, func(t *testing.T) {
			b := newBed(t)
			b.latency = time.Millisecond
			var names []string
			for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(200) {
				names = append(names, fmt.Sprintf(test.layout, i))
				b.write(names[len(names)-1], names[len(names)-1])
			}
			for i := range test.unnamed {
				b.write(fmt.Sprintf("aaa/%d/%d", i%10, i), "")
			}
			if err := os.Truncate(b.write("big.iso", ""), 64<<20); err != nil {
				t.Fatal(err)
			}
			if trips := b.run(names); trips > test.first || slices.Contains(b.described, "big.iso") {
				t.Errorf("%+v: the first run took %d round trips, and had %d files hashed", test, trips, len(b.described))
			}
			if trips := b.run(names); trips != 1 || len(b.described) != len(names) {
				t.Errorf("%+v: the second run took %d round trips, and had %d files hashed", test, trips, len(b.described))
			}
		})
	}
}

func TestEachRunSeesTheTreeAsItIs(t *testing.T) {
	b := newBed(t)
	alternatives := []Request{{Source: "salt://a"}, {Source: "salt://b"}, {Source: "salt://c", Env: "dev"}}
	for _, step := range []struct{ name, content string }{{"dev/c", "changed"}, {"b", "second"}, {"a", strings.Repeat("large", 1<<18)}} {
		b.write(step.name, step.content)
		s := b.open()
		expectContent(t, s, step.content, alternatives...)
		s.Close()
	}
	if err := errors.Join(os.Remove(filepath.Join(b.root, "a")), os.WriteFile(filepath.Join(b.state, "sources", "recent"), []byte("base\x00b\x00base\x00../\xff\x00x"), 0o600)); err != nil {
		t.Fatal(err)
	}
	s := b.open()
	expectContent(t, s, "second", alternatives[1])
	expectContent(t, s, "second", alternatives...)
	b.write("late", "made by a state")
	expectContent(t, s, "made by a state", Request{Source: "salt://late"})
}

func TestAFileBehindACircularLinkIsNotTakenForAbsent(t *testing.T) {
	b := newBed(t)
	b.write("app/conf", "right")
	b.write("default", "wrong")
	if err := os.Symlink(".", filepath.Join(b.root, "app", "current")); err != nil {
		t.Skip(err)
	}
	expectContent(t, b.open(), "right", Request{Source: "salt://app/current/conf"}, Request{Source: "salt://default"})
}

func TestAFileThatChangesAfterItWasFound(t *testing.T) {
	b := newBed(t)
	b.write("f", "old")
	found, err := b.open().Find(t.Context(), Request{Source: "salt://f"})
	if err != nil {
		t.Fatal(err)
	}
	b.write("f", "newer")
	data, err := found.read(t.Context())
	if digest, _ := found.Digest(t.Context()); err != nil || string(data) != "newer" || digest != "sha256="+sha("newer") {
		t.Errorf("got %q with %s, %v", data, digest, err)
	}
}

func TestTreesAndTemplates(t *testing.T) {
	b := newBed(t)
	target := b.write("site/a/b", "deep")
	b.write("site.sls", "text")
	local := New(fileclient.NewLocal(b.roots, filepath.Join(b.state, "files"), fileclient.CacheLimit), filepath.Join(b.state, "sources"))
	for _, s := range []*Sources{local, b.open()} {
		tree, err := s.Tree(t.Context(), "salt://site", "")
		if err != nil || len(tree) != 2 || tree[0].Path != "site/a/" || tree[1].Path != "site/a/b" || tree[1].Mode&0o600 != 0o600 {
			t.Fatalf("got %v, %v", tree, err)
		}
		if same, err := tree[1].SameAs(t.Context(), target); !same || err != nil {
			t.Errorf("got %v, %v", same, err)
		}
		for _, other := range []string{b.write("other", "DEEP"), b.root, filepath.Join(target, "under")} {
			if same, err := tree[1].SameAs(t.Context(), other); same || err != nil {
				t.Errorf("%s: got %v, %v", other, same, err)
			}
		}
		text, readErr := s.Read(t.Context(), "base", "site.sls")
		envs, envsErr := s.Envs(t.Context())
		paths, listErr := s.List(t.Context(), "base", "site")
		if got := fmt.Sprint(string(text), envs, paths, errors.Join(readErr, envsErr, listErr)); got != "text[base dev] [site.sls site/ site/a/ site/a/b] <nil>" {
			t.Error(got)
		}
		_, noFolder := s.Tree(t.Context(), "salt://nope", "")
		_, noFile := s.Read(t.Context(), "base", "site")
		_, noEnv := s.Read(t.Context(), "nope", "site.sls")
		for _, err := range []error{noFolder, noFile, noEnv} {
			if !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %v", err)
			}
		}
		s.Close()
		if _, err := os.Stat(b.state); (err == nil) == (s == local) {
			t.Errorf("local is %v, and the state folder: %v", s == local, err)
		}
	}
}

func TestSourcesOnThisHost(t *testing.T) {
	b := newBed(t)
	s, path := b.open(), b.write("a b", "here")
	for _, request := range []Request{
		{Source: path}, {Source: "file://" + path}, {Source: path, Hash: fmt.Sprintf("%X", md5.Sum([]byte("here")))},
		{Source: "salt://a b", Hash: sha("here")}, {Source: path, Hash: sha("other"), SkipVerify: true},
	} {
		expectContent(t, s, "here", Request{Source: filepath.Join(path, "under")}, request)
	}
	for _, source := range []string{path, "salt://a b"} {
		found, err := s.Find(t.Context(), Request{Source: source, Hash: sha("stale")})
		if err == nil {
			_, err = found.SameAs(t.Context(), b.write("target", "here"))
		}
		if err == nil || !strings.Contains(err.Error(), "but source_hash says") {
			t.Errorf("%s: got %v", source, err)
		}
	}
	for source, want := range map[string]string{
		"relative": "a source is an absolute path", "s3://key:secret@bucket/x": `"s3://<redacted>@bucket/x"`,
		"file://relative": "file:///PATH", b.root: "not a regular file", "salt://../x": "not a path under", "salt://": "needs the path",
	} {
		if errors.Is(expectError(t, s, want, Request{Source: source}, Request{Source: path}), fs.ErrNotExist) {
			t.Errorf("%s passes for absent", source)
		}
	}
	if err := expectError(t, s, "there is no file salt://x", Request{Source: path + "x"}, Request{Source: "salt://x"}); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}
