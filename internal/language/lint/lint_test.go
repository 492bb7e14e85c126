package lint_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/catalog"
	"brine/internal/config"
	"brine/internal/function"
	"brine/internal/language/lint"
	"brine/internal/value"
)

func run(t *testing.T, options lint.Options) *lint.Report {
	t.Helper()
	var err error
	if options.Master, _, err = config.LoadMaster("."); err != nil {
		t.Fatal(err)
	}
	report, err := lint.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// unpack writes the files of an archive, each of which starts with "-- NAME --", to a new working folder.
// It takes the marks out, and returns for each what starts its finding and what that must hold.
func unpack(t *testing.T, archive string) (marks [][2]string) {
	t.Chdir(t.TempDir())
	for _, part := range strings.Split("\n"+archive, "\n-- ")[1:] {
		name, content, _ := strings.Cut(part, " --")
		var text strings.Builder
		for at, line := range strings.Split(strings.TrimPrefix(content, "\n"), "\n") {
			line, mark, _ := strings.Cut(line, " #< ")
			if kind, words, _ := strings.Cut(mark, ":"); kind == "scanned" {
				marks = append(marks, [2]string{name + ": scanned:", strings.TrimSpace(words)})
			} else if kind != "" {
				marks = append(marks, [2]string{fmt.Sprintf("%s:%d: %s:", name, at+1, kind), strings.TrimSpace(words)})
			}
			text.WriteString(line + "\n")
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755),
			os.WriteFile(name, []byte(text.String()), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return marks
}

// TestTrees checks the folder "tree" of each archive. A line that ends with "#< SEVERITY: TEXT"
// must have that finding, and "#< scanned: TEXT" marks a file. There must be no other.
func TestTrees(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txt")
	if len(names) == 0 {
		t.Fatal("no trees")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			wanted := unpackFile(t, name)
			expectFindings(t, run(t, lint.Options{Dirs: []string{"tree"}}), wanted)
		})
	}
}

func unpackFile(t *testing.T, name string) (marks [][2]string) {
	archive, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return unpack(t, string(archive))
}

func expectFindings(t *testing.T, report *lint.Report, wanted [][2]string) {
	t.Helper()
	got := lines(report)
	for _, want := range wanted {
		matches := func(line string) bool { return strings.HasPrefix(line, want[0]) && strings.Contains(line, want[1]) }
		if at := slices.IndexFunc(got, matches); at >= 0 {
			got = slices.Delete(got, at, at+1)
		} else {
			t.Errorf("missing: %s %s", want[0], want[1])
		}
	}
	for _, line := range got {
		t.Errorf("unexpected: %s", line)
	}
}

func TestValuesAreCheckedByTheirRules(t *testing.T) {
	spec := &function.Spec{Name: "demo.kept", Options: []function.Param{
		{Name: "name", Type: function.Text, Required: true, Rules: function.Rules{Format: function.FormatPath}},
		{Name: "mode", Type: function.Text, Rules: function.Rules{Format: function.FormatMode}},
		{Name: "kind", Type: function.Text, Rules: function.Rules{OneOf: []string{"soft", "hard"}}},
		{Name: "tries", Type: function.Int, Rules: function.Rules{Min: new(1.0)}},
		{Name: "source", Type: function.Any,
			Rules: function.Rules{Format: function.FormatSources, Exclusive: "content"}},
		{Name: "contents", Type: function.Any, Rules: function.Rules{Exclusive: "content"}},
	}}
	wanted := unpackFile(t, "testdata/own-spec/rules.txt")
	options := lint.Options{Dirs: []string{"tree"}, Master: config.DefaultMaster()}
	report, err := lint.RunWith(t.Context(), options, catalog.List{spec})
	if err != nil {
		t.Fatal(err)
	}
	expectFindings(t, report, wanted)
}

func lines(report *lint.Report) (all []string) {
	for _, scanned := range report.Scanned {
		all = append(all, fmt.Sprintf("%s: scanned: %s", filepath.ToSlash(scanned.File), scanned.Reason))
	}
	for _, finding := range report.Findings {
		all = append(all, fmt.Sprintf("%s:%d: %s: %s", filepath.ToSlash(finding.File), finding.Line, finding.Severity,
			finding.Message))
	}
	return all
}

func TestGrainsAndPillarReachTheStates(t *testing.T) {
	unpack(t, "-- s/a.sls --\ninclude: [b]\nx:\n  test.{{ pillar.fun }}\n-- t/b.sls --\n"+
		"-- p/top.sls --\nbase: {web1: [a]}\n-- p/a.sls --\nfun: {{ grains.role }}\n")
	options := lint.Options{Dirs: []string{"s", "t"}, PillarDirs: []string{"p"}}
	if report := run(t, options); len(report.Scanned) != 2 || len(report.Findings) != 0 {
		t.Errorf("got %q", lines(report))
	}
	options.Grains = value.NewMap().Set("id", value.Text("web1")).Set("role", value.Text("odd"))
	if got := lines(run(t, options)); len(got) != 1 || !strings.Contains(got[0],
		"s/a.sls:3: warning: with lint's grains and pillar, there is no state function test.odd") {
		t.Errorf("got %q", got)
	}
}

func TestLinksThatTheFileServerDoesNotFollow(t *testing.T) {
	unpack(t, "-- tree/a.sls --\n-- formula/init.sls --\n")
	for link, target := range map[string]string{"tree/out": "../formula", "tree/b.sls": "a.sls",
		"tree/dangling": "nothing"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	if got := lines(run(t, lint.Options{Dirs: []string{"tree"}})); len(got) != 1 ||
		!strings.HasPrefix(got[0], "tree/out:1: error:") {
		t.Errorf("got %q", got)
	}
}

func TestAWrongFolderDoesNotPass(t *testing.T) {
	for dir, want := range map[string]string{t.TempDir(): "there is no SLS file", "lint.go": "there is no folder"} {
		if _, err := lint.Run(t.Context(), lint.Options{Dirs: []string{dir},
			Master: config.DefaultMaster()}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}
