package lint

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/language/lint/outline"
	"brine/internal/language/render"
	"brine/internal/language/render/filters"
	"brine/internal/language/yamlvalue"
	"brine/internal/platform/textfile"
	"brine/internal/suggest"
)

// maxGuessed limits the size of a file that is read only to see whether it is a template.
const maxGuessed = 1 << 20

// source is an SLS or a template.
type source struct {
	*outline.Outline
	path string
	uses []jinja.Use
	// unreadable is set if the file has an error in its encoding, its renderer line or its Jinja syntax.
	unreadable bool
	// imported is set if an SLS reads the file, and isData if it reads it as YAML, JSON or text.
	imported, isData, isTop bool

	// These are set once an SLS has been rendered. fixed says that it renders the same on every minion.
	document *render.Document
	fault    *render.Error
	fixed    bool
}

func (s *source) isSLS() bool { return strings.HasSuffix(s.path, ".sls") }

func (s *source) file() render.File {
	name := strings.TrimSuffix(strings.TrimSuffix(s.path, ".sls"), "/init")
	return render.File{Env: baseEnv, Path: s.path, SLS: strings.ReplaceAll(name, "/", ".")}
}

// readsMinion reports whether the template uses anything that differs between minions. A reactor's variables count too.
func (s *source) readsMinion() bool {
	return slices.ContainsFunc(s.Tags, func(tag outline.Tag) bool {
		return tag.Mentions("salt", "grains", "pillar", "opts", "saltenv", "data", "tag")
	})
}

// parse reads a file. It returns a source even if there is an error.
func (t *tree) parse(name string, limit int64) (*source, *render.Error) {
	s := &source{Outline: &outline.Outline{}, path: name, unreadable: true}
	data, err := t.content(name, limit)
	if err != nil {
		return s, &render.Error{Place: at(name, 1), Cause: err}
	}
	text, err := textfile.Decode(data)
	if fault, failed := errors.AsType[*textfile.Error](err); failed {
		return s, &render.Error{Place: at(name, fault.Line), Cause: errors.New(fault.Problem)}
	}
	pipeline := render.Pipeline{Jinja: true}
	if s.isSLS() {
		if pipeline, err = render.Shebang(text); err != nil {
			return s, &render.Error{Place: at(name, 1), Cause: err}
		}
	}
	if s.Outline = outline.Read(text); pipeline.Jinja {
		// Bad Jinja settings are reported when the file is rendered.
		syntax, _ := render.Syntax(t.Master.Opts(), s.isSLS())
		template, err := jinja.Parse(name, text, syntax)
		if fault, failed := errors.AsType[*jinja.Error](err); failed {
			return s, &render.Error{Place: at(name, fault.Line), Cause: fault.Cause}
		}
		s.uses = template.Uses()
	}
	s.unreadable = false
	return s, nil
}

// source returns a file that is known to be an SLS or a template, and checks it the first time.
func (t *tree) source(path string) *source {
	if t.sources[path] == nil {
		s, fault := t.parse(path, yamlvalue.MaxSize)
		if fault != nil {
			t.add(fault.Place, Error, "%v", fault.Cause)
		}
		t.adopt(s)
	}
	return t.sources[path]
}

// guessSource is source for a file that may not be a template. It returns nil
// unless the file parses and wanted accepts it.
func (t *tree) guessSource(path string, wanted func(*source) bool) *source {
	if t.sources[path] == nil {
		if s, fault := t.parse(path, maxGuessed); fault == nil && wanted(s) {
			t.adopt(s)
		}
	}
	return t.sources[path]
}

// guessTemplate checks a file that no state is known to use, if it looks like a Salt template.
func (t *tree) guessTemplate(name string) {
	if path.Ext(name) == ".jinja" {
		t.source(name)
	}
	t.guessSource(name, func(s *source) bool {
		return slices.ContainsFunc(s.uses, func(use jinja.Use) bool {
			variable, _, _ := strings.Cut(use.Name, ".")
			return use.Kind == jinja.UseMember && slices.Contains([]string{"salt", "grains", "pillar"}, variable) ||
				use.Kind == jinja.UseTemplate && t.has(use.Name)
		})
	})
}

func (t *tree) adopt(s *source) {
	t.sources[s.path] = s
	for _, use := range s.uses {
		switch place := at(s.path, use.Line); use.Kind {
		case jinja.UseFilter:
			t.checkKnown(place, "filter", use.Name, filters.Names())
		case jinja.UseTest:
			t.checkKnown(place, "test", use.Name, filters.TestNames())
		case jinja.UseTemplate:
			t.checkImport(s, use)
		case jinja.UseMember:
			if parts := strings.Split(use.Name, "."); parts[0] == "salt" && len(parts) > 2 {
				name := parts[1] + "." + parts[2]
				if problem := t.whyUnavailable(name); problem != "" {
					t.add(place, errorIf(!s.asksFor(name)), "%s", problem)
				}
			}
		}
	}
}

func (t *tree) checkKnown(place render.Place, kind, name string, known []string) {
	if !slices.Contains(known, name) {
		t.add(place, Error, "%s", noSuch(kind, name, known))
	}
}

func noSuch(kind, name string, known []string) string {
	text := fmt.Sprintf("there is no %s %.80s", kind, name)
	if nearest, found := suggest.Nearest(name, known); found {
		text += "; did you mean " + nearest + "?"
	}
	return text
}

// asksFor reports whether the template tests that a function exists, and so can do without it.
func (s *source) asksFor(function string) bool {
	return slices.ContainsFunc(s.Tags, func(tag outline.Tag) bool {
		text := strings.NewReplacer(`"`, "", "'", "", "]", "", " not ", " ").Replace(tag.Text)
		return strings.Contains(text, function+" in salt") || strings.Contains(text, function+" is defined")
	})
}

// whyUnavailable returns the reason why a function cannot be called, or "" if it can.
func (t *tree) whyUnavailable(function string) string {
	onMinion := t.onMinion(function)
	switch {
	case onMaster(function), onMinion && !t.isPillar:
		return ""
	case onMinion:
		return "the master renders the pillar, and cannot call " + function +
			" there: move the call to a state, or write its result into the pillar"
	default:
		return noSuch("function", function, t.functions)
	}
}

func (t *tree) checkImport(s *source, use jinja.Use) {
	tags, place := s.TagsAt(use.Line), at(s.path, use.Line)
	name, err := render.ImportPath(use.Name, s.path)
	switch {
	case err != nil:
		t.add(place, Error, "%v", err)
	case t.has(name):
		imported := t.source(name)
		imported.imported = imported.imported || s.isSLS() || s.imported
		imported.isData = imported.isData || slices.ContainsFunc(tags, func(tag outline.Tag) bool {
			return strings.HasPrefix(tag.Keyword(), "import_")
		})
	case !use.Optional:
		t.add(place, errorIf(!t.isForeign(s, name)), "there is no template %.200q%s", name, otherRoot)
	}
}

const otherRoot = "; if it is in another root, name that too"

// isForeign reports whether a name that a formula uses seems to belong to another formula.
func (t *tree) isForeign(from *source, name string) bool {
	folder := name[:strings.IndexAny(name+".", "./")]
	return t.owners[from.path].isFormula && !t.has(folder+"/")
}
