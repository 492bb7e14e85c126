package lint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/language/render"
	"brine/internal/value"
)

// tree is the state tree or the pillar tree, while it is being checked.
type tree struct {
	*linter
	*files
	isPillar bool
	// pillar is the sample minion's.
	pillar  *value.Map
	sources map[string]*source
	// reported has the most severe finding of each line, and messages what each file has had.
	reported map[render.Place]Severity
	messages map[[2]string]bool
}

func (l *linter) openTree(ctx context.Context, roots []root, isPillar bool) (*tree, error) {
	found, err := listFiles(ctx, roots)
	return &tree{
		linter: l, files: found, isPillar: isPillar,
		sources: map[string]*source{}, reported: map[render.Place]Severity{}, messages: map[[2]string]bool{},
	}, err
}

func at(path string, line int) render.Place {
	return render.Place{Env: baseEnv, Path: path, Line: line}
}

func (t *tree) add(place render.Place, severity Severity, format string, args ...any) {
	// Keep only the first line. An error about a target draws a caret in the others.
	message, _, _ := strings.Cut(fmt.Sprintf(format, args...), "\n")
	t.report.Findings = append(t.report.Findings, Finding{t.onDisk(place.Path), max(place.Line, 1), severity, message})
	if t.messages[[2]string{place.Path, message}] = true; t.reported[place] != Error {
		t.reported[place] = severity
	}
}

// addRendered is add for a finding from rendering. It skips one that the scan of the template has already reported.
func (t *tree) addRendered(place render.Place, fatal, certain bool, message string) {
	switch {
	case t.messages[[2]string{place.Path, message}] && (!fatal || !certain), t.reported[place] == Error && !certain:
	case fatal && !certain:
		t.add(place, Warning, "with lint's grains and pillar, %s", message)
	default:
		t.add(place, errorIf(fatal), "%s", message)
	}
}

func (t *tree) check(ctx context.Context) {
	for _, root := range t.roots {
		for _, link := range root.strayLinks() {
			t.add(at(link, 1), Error, "Brine follows a link only if it is relative and stays inside its root: "+
				"add its target as a root, or copy it")
		}
	}
	var slsFiles []*source
	for _, path := range t.own() {
		folder, _, _ := strings.Cut(path, "/")
		if strings.HasPrefix(folder, "_") && folder != path && !strings.HasSuffix(path, ".sls") {
			t.checkSpecialFolder(path, folder)
		} else if strings.HasSuffix(path, ".sls") {
			slsFiles = append(slsFiles, t.source(path))
		}
	}
	for _, file := range slsFiles {
		t.render(ctx, file)
	}
	// An SLS that others import is checked as a part of them, since it may not work by itself.
	slsFiles = slices.DeleteFunc(slsFiles, func(file *source) bool { return file.imported })
	for _, file := range slsFiles {
		t.judgeRender(file)
	}
	t.checkTop(ctx, t.topPath())
	slsFiles = slices.DeleteFunc(slsFiles, func(file *source) bool { return file.isTop })
	for _, file := range slsFiles {
		t.checkIncludes(ctx, file)
	}
	if !t.isPillar {
		t.checkStates(ctx, slsFiles)
	}
	for _, path := range t.own() {
		t.guessTemplate(path)
	}
	t.report.Files += len(t.sources)
}

func (t *tree) topPath() string {
	name, _ := t.Master.Opts().Get("state_top")
	return strings.TrimPrefix(value.Str(name), "salt://")
}

func (t *tree) sortedSources() []*source {
	return slices.SortedFunc(maps.Values(t.sources), func(a, b *source) int { return strings.Compare(a.path, b.path) })
}

// render renders one SLS by itself, and records which files it imports.
func (t *tree) render(ctx context.Context, file *source) {
	if file.unreadable {
		return
	}
	t.reads = nil
	var err error
	file.document, err = t.scope().Document(ctx, file.file(), nil)
	file.fault, _ = errors.AsType[*render.Error](err)
	file.fixed = true
	for _, path := range t.reads {
		if t.sources[path] == nil && file.fault != nil && file.fault.Place.Path == path {
			t.source(path)
		}
		// A function may read a file that is no template.
		read := t.guessSource(path, func(*source) bool { return true })
		if read != nil && read != file {
			read.imported = true
		}
		file.fixed = file.fixed && read != nil && !read.readsMinion()
	}
}

func (t *tree) judgeRender(file *source) {
	switch fault := file.fault; {
	case fault == nil, t.reported[fault.Place] == Error && file.fixed:
	case file.fixed && !t.mayGetDefaults(file):
		t.add(fault.Place, Error, "%v", fault.Cause)
	default:
		reason := fmt.Sprintf("%s:%d: %v", t.onDisk(fault.Place.Path), max(fault.Place.Line, 1), fault.Cause)
		t.report.Scanned = append(t.report.Scanned, Scanned{t.onDisk(file.path), reason})
	}
}

// mayGetDefaults reports whether the file that includes a pillar file may give it variables.
func (t *tree) mayGetDefaults(file *source) bool {
	if !t.isPillar || len(file.Tags) == 0 {
		return false
	}
	for _, other := range t.sources {
		for _, item := range other.Includes() {
			if _, _, hasOptions := item.Pair(); hasOptions {
				return true
			}
		}
	}
	return false
}
