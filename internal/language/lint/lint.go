// Package lint lists what Brine cannot run in a state tree, without a master or a minion. Call Run.
//
// It checks each file in two ways. It scans the template's text (see package outline), which
// shows every branch but no computed value. And it renders the file for a sample minion, which
// shows computed values but only one branch. A problem that may be due to the sample minion's
// grains or pillar is a warning, never an error.
package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/catalog"
	"brine/internal/config"
	"brine/internal/language/render"
	"brine/internal/value"
)

// Options say what to check.
type Options struct {
	// Dirs are the roots of one environment. Each is a state root, a formula, or a folder with salt/ and pillar/.
	Dirs, PillarDirs []string
	// Grains, if set, are laid over the sample minion's.
	Grains *value.Map
	// Master gives the nodegroups and the settings of Jinja and of the pillar.
	Master config.Master
}

// Severity says whether a finding would stop a run.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

func errorIf(certain bool) Severity {
	if certain {
		return Error
	}
	return Warning
}

// Finding is an error at a line of a file.
type Finding struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

// Scanned is an SLS that did not render for the sample minion.
type Scanned struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// Report has its lists in the order of files and lines.
type Report struct {
	// Files counts the SLS files and templates.
	Files    int       `json:"files"`
	Errors   int       `json:"errors"`
	Warnings int       `json:"warnings"`
	Findings []Finding `json:"findings"`
	Scanned  []Scanned `json:"scanned"`
}

// linter has what the checks of the state tree and of the pillar tree share.
type linter struct {
	Options
	report Report
	// functions has the names that a minion can call.
	functions  []string
	specs      catalog.List
	extensions map[extension]bool
	cache      render.Cache
}

// Run checks a tree. An error means that a folder cannot be checked at all.
func Run(ctx context.Context, options Options) (*Report, error) {
	return runWith(ctx, options, catalog.States())
}

func runWith(ctx context.Context, options Options, specs catalog.List) (*Report, error) {
	l := &linter{Options: options, specs: specs, report: Report{Findings: []Finding{}, Scanned: []Scanned{}}}
	l.Grains = sampleGrains(options.Grains)
	for _, spec := range catalog.Functions() {
		l.functions = append(l.functions, spec.Name)
	}
	layout, err := findLayout(options.Dirs, options.PillarDirs)
	if err != nil {
		return nil, err
	}
	pillar, err := l.openTree(ctx, layout.pillar, true)
	if err != nil {
		return nil, err
	}
	states, err := l.openTree(ctx, layout.states, false)
	if err != nil {
		return nil, err
	}
	l.extensions = states.findExtensions()
	states.pillar = l.samplePillar(ctx, layout.pillar, states)
	pillar.check(ctx)
	states.check(ctx)
	if l.report.Files+len(l.report.Findings) == 0 {
		return nil, fmt.Errorf("there is no SLS file in %s: name the folder that file_roots has",
			strings.Join(options.Dirs, " or "))
	}
	l.report.finish()
	return &l.report, nil
}

// finish sorts the report and counts its findings. Of two findings with the same message, it keeps the more severe.
func (r *Report) finish() {
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message),
			cmp.Compare(a.Severity, b.Severity))
	})
	r.Findings = slices.CompactFunc(r.Findings, func(a, b Finding) bool {
		return a.File == b.File && a.Line == b.Line && a.Message == b.Message
	})
	slices.SortFunc(r.Scanned, func(a, b Scanned) int { return cmp.Compare(a.File, b.File) })
	for _, finding := range r.Findings {
		if finding.Severity == Error {
			r.Errors++
		} else {
			r.Warnings++
		}
	}
}
