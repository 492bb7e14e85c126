package file

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

func managedFunction() oldstate.Function {
	f := define("file.managed", "Keep a file's content, owner and mode.", runManaged, params{
		free("source", "A salt://, http or https URL or a local path, or a list of which the first that exists counts."),
		text("source_hash", "The digest of a download, or the URL of a file of digests."),
		text("source_hash_name", "The name to look for in that file."),
		off("skip_verify", "Allow a download without source_hash."),
		on("verify_ssl", "If false, accept any certificate."),
		free("contents", "The content: a text, or a list of lines."),
		free("contents_pillar", "The pillar key, or keys, whose value is the content."),
		free("contents_grains", "The grain, or grains, whose value is the content."),
		textOr("contents_delimiter", value.DefaultDelimiter, "What separates the steps of those keys."),
		on("contents_newline", "If false, end the contents without a line ending."),
		on("allow_empty", "If false, fail when the contents are empty."),
		text("mode", "The mode in octal, or keep for the source's."),
		makedirsParam(),
		text("dir_mode", "The mode of those directories."),
	}, ownerParams(), sourcedParams(), variableParams(), writeParams(), showParams(), encodingParams())
	f.Unsupported = append(sourcedArguments(),
		function.Refusal{Name: "attrs", Instead: "run chattr in a cmd.run"},
		function.Refusal{Name: "use_etag", Harmless: value.Bool(false), Instead: "give source_hash, or skip_verify"},
	)
	return withTemplateKeywords(f)
}

func runManaged(ctx context.Context, t *task) (oldstate.Result, error) {
	wanted, err := t.managedFile(ctx)
	if err != nil {
		return oldstate.Result{}, err
	}
	return t.manage(ctx, wanted, t.Bool("follow_symlinks"))
}

// managedFile reads the arguments. It asks for no source, which a file that is left alone does not need.
func (t *task) managedFile(ctx context.Context) (wanted wantedFile, err error) {
	given := 0
	for _, name := range []string{"contents", "contents_pillar", "contents_grains"} {
		if t.Has(name) {
			given++
		}
	}
	hasSource := value.Truthy(t.Value("source"))
	if given > 1 || given == 1 && hasSource {
		return wanted, errors.New("give only one of source, contents, contents_pillar and contents_grains")
	}
	mode, keep, err := t.modeOrKeep("mode")
	if err != nil {
		return wanted, err
	} else if keep && given > 0 {
		return wanted, errors.New("mode: keep needs a source to take the mode from: give the mode in octal")
	}
	wanted = wantedFile{replace: t.Bool("replace"), makedirs: t.Bool("makedirs"), checks: t.texts("check_cmd")}
	if wanted.dirMode, err = t.mode("dir_mode"); err != nil {
		return wanted, err
	}
	if !hasSource {
		if wanted.content, err = t.contents(ctx); err != nil {
			return wanted, err
		}
	} else {
		wanted.prepare = func(wanted *wantedFile) error {
			found, err := t.findSource(ctx, t.items("source"), fetch.Request{
				Hash: t.optional("source_hash"), HashName: t.Text("source_hash_name"),
				SkipVerify: t.Bool("skip_verify"), SkipTLSCheck: !t.Bool("verify_ssl"),
			})
			if err != nil {
				return err
			}
			return t.takeSource(ctx, wanted, t.path, found, keep)
		}
	}
	if !t.Bool("create") && !safefs.IsFile(t.path) {
		return wanted, nil // Its owner need not exist.
	}
	wanted.rights, err = t.owner(ctx)
	wanted.Mode = mode
	return wanted, err
}

func (t *task) takeSource(ctx context.Context, wanted *wantedFile, path string, found *fetch.File, keepMode bool) (err error) {
	wanted.content, err = t.sourceContent(ctx, found, func() *value.Map { return sourceVariables(path, found, wanted.rights) })
	if keepMode {
		wanted.Mode = keptMode(found)
	}
	return err
}

// contents returns what the arguments contents* give, or nil.
func (t *task) contents(ctx context.Context) (*content, error) {
	argument, given, err := t.contentsValue()
	switch list, isList := given.(*value.List); {
	case err != nil || argument == "":
		return nil, err
	case !value.Truthy(given) && !t.Bool("allow_empty"):
		return nil, fmt.Errorf("%s is empty, and allow_empty is False", argument)
	case isList && len(list.Items) == 0:
		return nil, fmt.Errorf("%s is an empty list: for an empty file, give an empty text", argument)
	case given == value.None{}:
		return nil, nil
	}
	templated, err := t.isTemplated()
	if err != nil {
		return nil, err
	}
	if data, ok := given.(value.Bytes); ok && (!utf8.ValidString(string(data)) || isBinary(string(data))) {
		if templated {
			return nil, fmt.Errorf("%s is binary, so it cannot be a template: remove template", argument)
		}
		return &content{text: string(data)}, nil
	}
	text := asLines(given)
	if !t.Bool("contents_newline") {
		text = strings.TrimRight(text, "\n")
	}
	if templated {
		origin := render.File{Env: t.File.Env, Path: "<" + argument + ">", SLS: t.File.SLS}
		if text, err = t.render(ctx, origin, text, value.NewMap()); err != nil {
			return nil, err
		}
	}
	if isWindows {
		text = strings.ReplaceAll(withLF(text), "\n", "\r\n")
	}
	return t.encoded(text)
}

// contentsValue returns the name of the argument that gives the contents, if any does, and their value.
func (t *task) contentsValue() (argument string, given value.Value, err error) {
	var data *value.Map
	switch {
	case t.Has("contents"):
		return "contents", t.Value("contents"), nil
	case t.Has("contents_pillar"):
		argument, data = "contents_pillar", t.Scope.Pillar
	case t.Has("contents_grains"):
		argument, data = "contents_grains", t.Scope.Grains
	default:
		return "", nil, nil
	}
	var parts []string
	for _, key := range t.texts(argument) {
		item, found := value.Traverse(data, key, t.Text("contents_delimiter"))
		if !found {
			return "", nil, fmt.Errorf("%s: this minion has no key %.200q", argument, key)
		}
		if _, several := t.Value(argument).(*value.List); !several {
			return argument, item, nil
		}
		parts = append(parts, value.AsText(item))
	}
	return argument, value.TextOrBytes(strings.Join(parts, "\n")), nil
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// asLines ends each item with one LF. As in Salt, an empty item makes no line.
func asLines(given value.Value) string {
	items := []value.Value{given}
	if list, ok := given.(*value.List); ok {
		items = list.Items
	}
	var lines strings.Builder
	for _, item := range items {
		text := withLF(value.AsText(item))
		lines.WriteString(text)
		if text != "" && !strings.HasSuffix(text, "\n") {
			lines.WriteByte('\n')
		}
	}
	return lines.String()
}
