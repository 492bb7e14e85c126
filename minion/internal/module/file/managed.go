package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/textedit"
)

func managedState() module.State {
	return defineState(function.Spec{
		Name: "file.managed", Help: "Keep a file's content, owner and mode.",
		Example: "{name: /etc/nginx/nginx.conf, source: 'salt://nginx/nginx.conf.j2', template: jinja, mode: '0644'}",
	}, planManaged)
}

type managedArgs struct {
	nameArgs
	Source         function.Sources `arg:"source" exclusive:"content" help:"A salt://, http or https URL or a local path, or a list of which the first that exists counts."`
	SourceHash     string           `arg:"source_hash,orfalse" format:"digest" when:"source !skip_verify" help:"The digest of a download, or the URL of a file of digests."`
	SourceHashName string           `arg:"source_hash_name" help:"The name to look for in that file."`
	SkipVerify     bool             `arg:"skip_verify" help:"Allow a download without source_hash."`
	VerifySSL      bool             `arg:"verify_ssl" default:"true" help:"If false, accept any certificate."`

	Contents          value.Value `arg:"contents,secret,evenempty" exclusive:"content" help:"The content: a text, or a list of lines."`
	ContentsPillar    value.Value `arg:"contents_pillar,calls,evenempty" exclusive:"content" help:"The pillar key, or keys, whose value is the content."`
	ContentsGrains    value.Value `arg:"contents_grains,evenempty" exclusive:"content" help:"The grain, or grains, whose value is the content."`
	ContentsDelimiter string      `arg:"contents_delimiter" default:":" help:"What separates the steps of those keys."`
	ContentsNewline   bool        `arg:"contents_newline" default:"true" help:"If false, end the contents without a line ending."`
	AllowEmpty        bool        `arg:"allow_empty" default:"true" help:"If false, fail when the contents are empty."`

	Mode function.Mode `arg:"mode,orfalse,anycase" oneof:"keep" help:"The mode in octal, or keep for the source's."`
	makedirsArgs
	DirMode function.Mode `arg:"dir_mode,orfalse" help:"The mode of those directories."`
	sourcedArgs
	encodingArgs
	_ function.Unsupported `arg:"attrs" instead:"run chattr in a cmd.run"`
	_ function.Unsupported `arg:"use_etag" harmless:"false" instead:"give source_hash, or skip_verify"`
}

func isGiven(argument value.Value) bool { return argument != value.None{} }

func (a *managedArgs) Check() error {
	hasContents := isGiven(a.Contents) || isGiven(a.ContentsPillar) || isGiven(a.ContentsGrains)
	var templateErr error
	if hasContents && isKeep(a.Mode) {
		return errors.New("mode: keep needs a source to take the mode from: give the mode in octal")
	}
	if hasContents || len(a.Source) > 0 {
		templateErr = checkTemplate(a.Template)
	}
	return cmp.Or(templateErr, a.checkTemporary())
}

func planManaged(ctx context.Context, t *task, args *managedArgs) (state.Plan, error) {
	mode, modeErr := modeBits("mode", args.Mode)
	dirMode, dirErr := modeBits("dir_mode", args.DirMode)
	contents, err := t.contents(ctx, args)
	if err = cmp.Or(modeErr, dirErr, err); err != nil {
		return state.Plan{}, err
	} else if !args.Create && !safefs.IsFile(t.path) {
		return t.notCreated(), nil
	}
	owner, err := t.owner(ctx, args.ownerArgs)
	if err != nil {
		return state.Plan{}, err
	}
	wanted := args.wantedFile(t.path)
	wanted.rights, wanted.dirMode, wanted.content = owner.withMode(mode), dirMode, contents
	if len(args.Source) > 0 {
		wanted.prepare = func(ctx context.Context, wanted *wantedFile) error {
			found, err := t.findSource(ctx, args.Source, fetch.Request{
				Hash: args.SourceHash, HashName: args.SourceHashName,
				SkipVerify: args.SkipVerify, SkipTLSCheck: !args.VerifySSL,
			})
			if err != nil {
				return err
			}
			return t.takeSource(ctx, wanted, found, args.layers(), isKeep(args.Mode))
		}
	}
	return t.planWholeFile(ctx, wanted, args.FollowSymlinks, args.Makedirs)
}

// contents returns what the arguments contents* give, or nil.
func (t *task) contents(ctx context.Context, args *managedArgs) (*content, error) {
	argument, given, err := t.contentsValue(args)
	list, isList := given.(*value.List)
	switch {
	case err != nil || argument == "":
		return nil, err
	case !value.Truthy(given) && !args.AllowEmpty:
		return nil, fmt.Errorf("%s is empty, and allow_empty is False", argument)
	case isList && len(list.Items) == 0:
		return nil, fmt.Errorf("%s is an empty list: for an empty file, give an empty text", argument)
	case !isGiven(given):
		return nil, nil
	}
	if data, ok := given.(value.Bytes); ok && (!utf8.ValidString(string(data)) || textedit.IsBinary(string(data))) {
		if args.Template != "" {
			return nil, fmt.Errorf("%s is binary, so it cannot be a template: remove template", argument)
		}
		return &content{text: string(data)}, nil
	}
	lines := function.OneOrMore{given}
	if isList {
		lines = list.Items
	}
	text := textedit.Lines(lines.Texts())
	if !args.ContentsNewline {
		text = strings.TrimRight(text, "\n")
	}
	if args.Template != "" {
		origin := render.File{Env: t.File.Env, Path: "<" + argument + ">", SLS: t.File.SLS}
		if text, err = t.render(ctx, origin, text, args.layers(), value.NewMap()); err != nil {
			return nil, err
		}
	}
	if isWindows {
		text = strings.ReplaceAll(textedit.WithLF(text), "\n", "\r\n")
	}
	return args.encode(text)
}

// contentsValue returns the name of the argument that gives the contents, if any does, and their value.
func (t *task) contentsValue(args *managedArgs) (argument string, given value.Value, err error) {
	argument, keys, data := "contents_pillar", args.ContentsPillar, t.Scope.Pillar
	switch {
	case isGiven(args.Contents):
		return "contents", args.Contents, nil
	case isGiven(args.ContentsGrains):
		argument, keys, data = "contents_grains", args.ContentsGrains, t.Scope.Grains
	case !isGiven(keys):
		return "", nil, nil
	}
	lookUp := func(key value.Value) (value.Value, error) {
		item, found := value.Traverse(data, value.AsText(key), args.ContentsDelimiter)
		if !found {
			return nil, fmt.Errorf("%s: this minion has no key %.200q", argument, value.AsText(key))
		}
		return item, nil
	}
	list, several := keys.(*value.List)
	if !several {
		given, err = lookUp(keys)
		return argument, given, err
	}
	parts := make(function.OneOrMore, len(list.Items))
	for i, key := range list.Items {
		if parts[i], err = lookUp(key); err != nil {
			return "", nil, err
		}
	}
	return argument, value.TextOrBytes(strings.Join(parts.Texts(), "\n")), nil
}
