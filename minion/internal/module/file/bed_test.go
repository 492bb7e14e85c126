package file

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/value"
	"brine/minion/internal/module/cmd"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/oldstate/statetest"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/safefs"
)

func TestMain(m *testing.M) {
	if code, handled := proc.RunHelper(os.Args[1:]); handled {
		os.Exit(code)
	}
	os.Exit(m.Run())
}

// disk has the content of files by path. A directory's path ends with a slash, and a link's content is "-> TARGET".
type disk map[string]string

// bed runs states on a temporary directory. In arguments and results, @/ stands for its path.
type bed struct {
	*statetest.Bed
	t   *testing.T
	dir string
}

func newBed(t *testing.T, files disk) *bed {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	b := &bed{statetest.New(t, Functions()), t, filepath.ToSlash(dir)}
	b.must(err)
	b.Scope.Host = commands{}
	for name, content := range files {
		b.put(name, content)
	}
	return b
}

// commands is a host with cmd.run_all.
type commands struct{}

func (commands) Has(name string) bool { return name == "cmd.run_all" }

func (commands) Call(ctx context.Context, name string, args []value.Value, keywords *value.Map) (_ value.Value, _ int, err error) {
	all := cmd.Functions(cmd.Options{})
	run := all[slices.IndexFunc(all, func(f registry.Function) bool { return f.Name == name })]
	call := &registry.Call{Tree: proc.NewRunner(proc.Options{KillGrace: time.Second, Log: zerolog.Nop()}).NewTree("check")}
	defer call.Tree.Close()
	if call.Args, err = run.BindValues(args, keywords); err != nil {
		return nil, 0, err
	}
	result, err := run.Run(ctx, call)
	return result, call.Retcode, err
}

func (b *bed) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bed) at(name string) string { return filepath.Join(b.dir, name) }

func (b *bed) expand(text string) string { return strings.ReplaceAll(text, "@/", b.dir+"/") }

func (b *bed) put(name, content string) {
	b.t.Helper()
	b.must(os.MkdirAll(filepath.Dir(b.at(name)), 0o755))
	if target, isLink := strings.CutPrefix(content, "-> "); isLink {
		b.must(os.Symlink(b.expand(target), b.at(name)))
	} else if strings.HasSuffix(name, "/") {
		b.must(os.MkdirAll(b.at(name), 0o755))
	} else {
		b.must(os.WriteFile(b.at(name), []byte(content), 0o644))
		b.must(os.Chmod(b.at(name), 0o644))
	}
}

// read leaves out the directories that have content. With details it has them, and each owner, mode and time.
func (b *bed) read(details bool) disk {
	b.t.Helper()
	found := disk{}
	b.must(filepath.WalkDir(b.dir, func(path string, entry fs.DirEntry, err error) error {
		b.must(err)
		name := strings.TrimPrefix(filepath.ToSlash(path), b.dir+"/")
		if target, err := os.Readlink(path); err == nil {
			found[name] = "-> " + strings.ReplaceAll(target, b.dir+"/", "@/")
		} else if entry.Type().IsRegular() {
			data, err := os.ReadFile(path)
			b.must(err)
			found[name] = string(data)
		} else if inside, _ := os.ReadDir(path); len(inside) == 0 && name != b.dir {
			found[name+"/"] = ""
		}
		if details && name != b.dir {
			info, err := safefs.Stat(path, false)
			b.must(err)
			found[name] += fmt.Sprint(info.Owner, info.Mode())
			if !info.IsDir() {
				found[name] += fmt.Sprint(info.ModTime(), info.Inode)
			}
		}
		return nil
	}))
	return found
}

func (b *bed) holds(want disk) {
	b.t.Helper()
	if got := b.read(false); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		b.t.Fatalf("the directory holds\n%q, not\n%q", got, want)
	}
}

// leavesAll checks that a run touches nothing.
func (b *bed) leavesAll(run func(function, arguments string) oldstate.Result, function, arguments string) oldstate.Result {
	b.t.Helper()
	before := b.read(true)
	result := run("file."+function, b.expand(arguments))
	if after := b.read(true); fmt.Sprint(before) != fmt.Sprint(after) {
		b.t.Fatalf("%s %s turned\n%q into\n%q", function, arguments, before, after)
	}
	return result
}

// converge checks that a test run touches nothing, that a real one changes something, and that a second does not.
func (b *bed) converge(function, arguments string) oldstate.Result {
	b.t.Helper()
	b.leavesAll(b.Test, function, arguments)
	result := b.Converge("file."+function, b.expand(arguments))
	b.settled(function, arguments)
	return result
}

func (b *bed) settled(function, arguments string) {
	b.t.Helper()
	if result := b.leavesAll(b.Apply, function, arguments); result.Outcome != oldstate.Succeeded || result.Changes.Len() > 0 {
		b.t.Fatalf("%s %s gave %+v", function, arguments, result)
	}
}

// refuses checks that a state fails for the given reason, and touches nothing.
func (b *bed) refuses(function, arguments, reason string) oldstate.Result {
	b.t.Helper()
	result := b.leavesAll(b.Apply, function, arguments)
	if result.Outcome != oldstate.Failed || result.Changes.Len() > 0 || !strings.Contains(result.Comment, b.expand(reason)) {
		b.t.Fatalf("%s %s should fail with %q, but gave %+v", function, arguments, reason, result)
	}
	return result
}
