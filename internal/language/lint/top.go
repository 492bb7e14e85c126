package lint

import (
	"context"
	"errors"
	"slices"
	"strings"

	"brine/internal/language/lint/outline"
	"brine/internal/language/render"
	"brine/internal/language/top"
	"brine/internal/target"
)

const claimedGrains = "a minion chooses its first grains, so any new minion can get this pillar: select by id"

// checkTop checks a top file, if it exists, and those that it includes.
func (t *tree) checkTop(ctx context.Context, path string) {
	file := t.sources[path]
	if file == nil || file.isTop {
		return
	}
	file.isTop = true
	for _, rule := range file.rules() {
		t.checkRule(ctx, rule, true)
	}
	includes := t.checkIncludes(ctx, file)
	if file.document != nil {
		parsed, err := top.Parse(file.document)
		if fault, failed := errors.AsType[*render.Error](err); failed {
			t.addRendered(fault.Place, true, file.fixed, fault.Cause.Error())
			return
		}
		for _, rule := range parsed.Rules() {
			if t.reported[rule.Place] == "" {
				t.checkRule(ctx, rule, file.fixed)
			}
		}
	}
	for _, included := range includes {
		t.checkTop(ctx, included.Path)
	}
	if t.isPillar {
		t.checkJinjaOnGrains(file, map[*source]bool{})
	}
}

// rules returns a top file's rules from every branch of its template.
func (s *source) rules() (rules []top.Rule) {
	for _, section := range s.Lines {
		env, _, _ := section.Pair()
		for _, line := range section.Children {
			expression, _, isRule := line.Pair()
			rule := top.Rule{Kind: target.Compound, Expr: expression, Place: at(s.path, line.Number)}
			mayBeMissing := false
			for _, item := range line.Items() {
				switch key, word, isOption := item.Pair(); {
				case key == "match" && isOption:
					rule.Kind = target.Kind(word)
				case key == "ignore_missing" && isOption:
					mayBeMissing = true
				case !isOption && key != "" && !outline.IsOpen(key):
					rule.Entries = append(rule.Entries, top.Entry{Env: env, SLS: key, Place: at(s.path, item.Number)})
				}
			}
			if mayBeMissing {
				rule.Entries = nil
			}
			if isRule && env != "include" {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

func (t *tree) checkRule(ctx context.Context, rule top.Rule, certain bool) {
	for _, entry := range rule.Entries {
		if entry.Env != baseEnv {
			continue
		}
		if _, err := top.Locate(ctx, t.scope(), entry); err != nil {
			t.addRendered(entry.Place, true, certain, missingSLS(entry.SLS))
		}
	}
	isOpen := outline.IsOpen(rule.Expr + string(rule.Kind))
	rule.Expr = strings.ReplaceAll(rule.Expr, outline.Hole, "x")
	if len(t.Master.Nodegroups) == 0 &&
		(rule.Kind == target.Nodegroup || rule.Kind == target.Compound && strings.Contains(rule.Expr, "N@")) {
		if t.isPillar {
			t.add(rule.Place, Warning,
				"this target has a nodegroup, which may select by grains: give lint the master's configuration with -c")
		}
		return
	}
	switch parsed, err := target.Parse(rule.Kind, rule.Expr, target.Options{Nodegroups: t.Master.Nodegroups}); {
	case err != nil && !isOpen:
		t.addRendered(rule.Place, true, certain, err.Error())
	case err != nil, !t.isPillar:
	case parsed.NeedsPillar():
		t.add(rule.Place, Error,
			"the pillar's top file cannot select by pillar, which does not exist yet: select by id")
	case parsed.NeedsGrains():
		t.add(rule.Place, Warning, "this target trusts grains; %s", claimedGrains)
	}
}

// checkJinjaOnGrains looks for Jinja that reads grains in a pillar's top file, and in what that imports.
func (t *tree) checkJinjaOnGrains(file *source, seen map[*source]bool) {
	if seen[file] {
		return
	}
	seen[file] = true
	for _, tag := range file.Tags {
		// The grain id is safe to use, since the master sets it.
		tag.Text = strings.NewReplacer(`"`, "'").Replace(tag.Text)
		tag.Text = strings.NewReplacer("grains['id']", "", "grains.id", "", "grains.get('id'", "", "grains.get']('id'",
			"").Replace(tag.Text)
		byTarget := tag.Mentions("salt") && (tag.Mentions("grain", "grain_pcre", "ipcidr") ||
			slices.ContainsFunc([]string{"G@", "P@", "S@", "config.get"}, func(part string) bool {
				return strings.Contains(tag.Text, part)
			}))
		if tag.Mentions("grains") || byTarget {
			t.add(at(file.path, tag.Line), Warning, "the pillar's top file trusts grains here; %s", claimedGrains)
		}
	}
	for _, use := range file.uses {
		if path, err := render.ImportPath(use.Name, file.path); err == nil && t.sources[path] != nil {
			t.checkJinjaOnGrains(t.sources[path], seen)
		}
	}
}

func missingSLS(name string) string { return "there is no SLS " + name + otherRoot }

// checkIncludes checks the includes of every branch, and returns their files.
func (t *tree) checkIncludes(ctx context.Context, file *source) (all []render.File) {
	for _, item := range file.Includes() {
		name, word, hasColon := item.Pair()
		env := baseEnv
		if hasColon && !t.isPillar {
			env, name = name, word
		}
		t.usesOtherEnv = t.usesOtherEnv || env != baseEnv
		if name == "" || outline.IsOpen(name) || env != baseEnv {
			continue
		}
		place := at(file.path, item.Number)
		full, err := file.file().Include(name)
		if err != nil {
			t.add(place, Error, "%v", err)
			continue
		}
		found, err := top.Locate(ctx, t.scope(), top.Entry{Env: env, SLS: full})
		if all = append(all, found...); err != nil {
			t.add(place, errorIf(!t.isForeign(file, full)), "%s", missingSLS(full))
		}
	}
	return all
}
