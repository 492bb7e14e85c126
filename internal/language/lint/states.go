package lint

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"brine/internal/language/lint/outline"
	"brine/internal/language/render"
	"brine/internal/language/sls"
)

// run is one SLS with all that it includes, as the sample minion would compile it.
type run struct {
	chunks   []*sls.Chunk
	steps    []sls.Step
	findings []sls.Finding
	// fixed says that the run is the same on every minion.
	fixed bool
}

// stateCheck holds what is found out while the states of a tree are checked.
type stateCheck struct {
	*tree
	// declared has what each file's template declares.
	declared map[string][]outline.Declaration
	names    stateNames
}

func (t *tree) checkStates(ctx context.Context, slsFiles []*source) {
	c := &stateCheck{tree: t, declared: map[string][]outline.Declaration{}}
	loose := looseSpecs(t.specs)
	for _, file := range t.sortedSources() {
		// A macro may write states.
		isData := file.isData || slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(file.path))
		if (file.isSLS() || file.imported) && !isData && !file.isTop {
			c.declared[file.path] = file.Declarations()
			t.scan(ctx, file, c.declared[file.path], loose)
		}
	}
	runs, varying := c.compile(ctx, slsFiles)
	c.checkSkeletons(ctx, varying)
	c.collectNames(runs)
	missing := c.missingTargets(ctx)
	for _, run := range runs {
		for _, finding := range run.findings {
			c.judge(run, finding, missing)
		}
		for _, step := range run.steps {
			t.checkArguments(step.State, func(_ string, _ *sls.Call, fatal bool, message string) {
				if !t.messages[[2]string{step.Place.Path, message}] {
					t.addRendered(step.Place, fatal, c.isLiteral(step.Place), message)
				}
			})
		}
	}
	for place, target := range missing {
		if t.reported[place] == "" {
			t.add(place, errorIf(target.fatal && c.names.complete && !t.owners[place.Path].isFormula), "%s",
				target.message)
		}
	}
}

// compile compiles the SLS files for the sample minion. It starts with those that no other file includes, since an
// included file may depend on its siblings. varying has the files that are part of no fixed run.
func (c *stateCheck) compile(ctx context.Context, slsFiles []*source) (runs []run, varying []*source) {
	included := map[string]int{}
	for _, file := range slsFiles {
		for _, other := range c.checkIncludes(ctx, file) {
			included[other.Path] = 1
		}
	}
	depth := func(file *source) int { return strings.Count(file.file().SLS, ".") }
	slices.SortStableFunc(slsFiles, func(a, b *source) int {
		return cmp.Or(included[a.path]-included[b.path], depth(a)-depth(b))
	})
	done, settled := map[string]bool{}, map[string]bool{}
	for _, file := range slsFiles {
		// Skip a file that no SLS name leads to: one with a dot in its path, or one that another file shadows.
		found, _ := c.scope().Locate(ctx, baseEnv, file.file().SLS)
		if done[file.path] || file.document == nil || found.Path != file.path {
			continue
		}
		c.reads = nil
		next := run{fixed: true}
		var more []sls.Finding
		next.chunks, next.findings = sls.Compile(ctx, c.scope(), sls.Named(baseEnv, file.file().SLS))
		next.steps, more = sls.Plan(next.chunks, c.withExtensions(c.specs, next.chunks))
		next.findings = append(next.findings, more...)
		for _, path := range c.reads {
			done[path] = true
			read := c.sources[path]
			next.fixed = next.fixed && read != nil && (read.fixed || !read.isSLS())
		}
		for _, path := range c.reads {
			settled[path] = settled[path] || next.fixed
		}
		runs = append(runs, next)
	}
	return runs, slices.DeleteFunc(slices.Clone(slsFiles), func(file *source) bool {
		return settled[file.path] || file.unreadable
	})
}

// judge reports a finding of a run. It is an error only if no other grains or pillar could fix it.
func (c *stateCheck) judge(run run, finding sls.Finding, missing map[render.Place]missingTarget) {
	place, certain := finding.Place, false
	switch finding.Kind {
	case sls.Unrendered:
		return
	case sls.MissingSLS:
		if c.reported[place] != "" {
			return
		}
		certain = c.isFixed(place) && !c.owners[place.Path].isFormula
	case sls.MissingState:
		// A top file may assign this SLS together with another that declares the state.
		_, isNowhere := missing[place]
		hasTop := c.has(c.topPath())
		if c.names.declared[place] {
			if run.fixed && !hasTop {
				c.add(place, Warning, "%v", finding.Cause)
			}
			return
		}
		certain = isNowhere && c.names.complete || run.fixed && !hasTop && !c.usesOtherEnv
		if run.fixed && !certain {
			finding.Fatal = false
		}
	case sls.Cycle, sls.DuplicateID:
		certain = run.fixed
	case sls.Malformed, sls.UnknownFunction, sls.BadArgument:
		certain = c.isLiteral(place)
	}
	c.addRendered(place, finding.Fatal, certain, finding.Cause.Error())
}

func (c *stateCheck) isFixed(place render.Place) bool {
	return c.sources[place.Path] != nil && c.sources[place.Path].fixed
}

// isLiteral reports whether the declaration at a place is the same on every minion.
func (c *stateCheck) isLiteral(place render.Place) bool {
	for _, declaration := range slices.Backward(c.declared[place.Path]) {
		if declaration.Number <= place.Line && !c.isFixed(place) {
			return declaration.IsWhollyCertain()
		}
	}
	return c.isFixed(place)
}
