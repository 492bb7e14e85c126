package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/platform/textfile"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/module"
	"brine/minion/internal/system/textedit"
)

// editSourceArgs are for the edits that can take their text from sources.
type editSourceArgs struct {
	Source       function.Sources   `arg:"source" help:"A file that has the text, or a list of which the first that exists counts."`
	SourceHash   string             `arg:"source_hash,orfalse" format:"digest" when:"source !skip_verify" help:"The digest of a download, or the URL of a file of digests."`
	Sources      function.OneOrMore `arg:"sources" format:"sources" help:"Several files, which are all used."`
	SourceHashes function.OneOrMore `arg:"source_hashes" format:"digest" when:"sources !skip_verify" help:"Their digests, in the same order."`
	SkipVerify   bool               `arg:"skip_verify" help:"Allow a download without a digest."`
	Template     value.Value        `arg:"template,calls" default:"jinja" help:"With False, do not render the sources."`
	variableArgs
	showArgs

	// checkSources fills in the rest.
	parts  []editSource
	layers layers
}

// editSource is one of the files whose text an edit adds.
type editSource struct {
	alternatives function.Sources
	hash         string
}

func (a *editSourceArgs) checkSources() error {
	if len(a.Source) > 0 {
		if len(a.Sources) > 0 || len(a.SourceHashes) > 0 {
			return errors.New("give source and source_hash, or sources and source_hashes, but not both")
		}
		a.parts = []editSource{{a.Source, a.SourceHash}}
	}
	for at, item := range a.Sources {
		var part editSource
		if part.alternatives, _ = function.ReadSources(item); len(part.alternatives) == 0 {
			return errors.New("each of sources must be an absolute path, a URL, or one URL: HASH")
		}
		if at < len(a.SourceHashes) && value.Truthy(a.SourceHashes[at]) {
			part.hash = value.AsText(a.SourceHashes[at])
		}
		a.parts = append(a.parts, part)
	}
	if len(a.parts) == 0 || !value.Truthy(a.Template) || a.Template == value.Text("False") {
		return nil
	}
	a.layers = layers{a.Defaults, a.Context}
	return checkTemplate(value.AsText(a.Template))
}

// sourceTexts returns the rendered text of each of an edit's sources.
func (t *task) sourceTexts(ctx context.Context, args *editSourceArgs) (texts []string, err error) {
	for _, each := range args.parts {
		found, err := t.findSource(ctx, each.alternatives, fetch.Request{Hash: each.hash, SkipVerify: args.SkipVerify})
		if err != nil {
			return nil, err
		}
		part, err := t.sourceContent(ctx, found, args.layers, value.NewMap)
		if err != nil {
			return nil, err
		}
		text, err := head(ctx, part.open, maxTemplate)
		if err != nil {
			return nil, err
		} else if len(text) > maxTemplate || textedit.IsBinary(text) {
			const format = "%s is binary or over %d MiB, so it cannot be added to a text file"
			return nil, fmt.Errorf(format, found.Shown, maxTemplate>>20)
		}
		texts = append(texts, strings.TrimPrefix(text, textfile.ByteOrderMark))
	}
	return texts, nil
}

// addTextArgs are those that file.append and file.prepend share.
type addTextArgs struct {
	nameArgs
	Text function.Optional[function.OneOrMore] `arg:"text,secret" help:"The text to add, or a list of texts; each is added unless the file has it."`
	makedirsArgs
	editSourceArgs
}

func (a *addTextArgs) Check() error {
	if err := a.checkSources(); err != nil || len(a.parts) > 0 || a.Text.Given {
		return err
	}
	return errors.New("there is nothing to add: give text, source or sources")
}

// planAddText gives add the file's text, and the texts of the sources or else those of the argument text.
func (t *task) planAddText(
	ctx context.Context, args *addTextArgs, add func(text string, chunks []string) string,
) (state.Plan, error) {
	chunks, err := t.sourceTexts(ctx, &args.editSourceArgs)
	if err != nil {
		return state.Plan{}, err
	} else if len(chunks) == 0 {
		chunks = args.Text.Value.Texts()
	}
	return t.planEdit(ctx, edit{creates: true, makedirs: args.Makedirs, alter: func(text string) (string, error) {
		return add(text, chunks), nil
	}})
}

func appendState() module.State {
	return defineState(function.Spec{
		Name: "file.append", Help: "Add text to the end of a file, unless it has it.",
		Example: "{name: /etc/motd, text: This host is managed by Brine.}",
	}, planAppend)
}

type appendStateArgs struct {
	addTextArgs
	IgnoreWhitespace bool `arg:"ignore_whitespace" default:"true" help:"If false, look for the text exactly, anywhere in a line."`
}

func planAppend(ctx context.Context, t *task, args *appendStateArgs) (state.Plan, error) {
	return t.planAddText(ctx, &args.addTextArgs, func(text string, chunks []string) string {
		return textedit.Append(text, chunks, !args.IgnoreWhitespace)
	})
}

func prependState() module.State {
	return defineState(function.Spec{
		Name: "file.prepend", Help: "Add text to the start of a file, unless it has it.",
		Example: "{name: /etc/resolv.conf, text: nameserver 127.0.0.1, header: true}",
	}, planPrepend)
}

type prependStateArgs struct {
	addTextArgs
	Header bool `arg:"header" help:"Look for the text only at the very start."`
}

func planPrepend(ctx context.Context, t *task, args *prependStateArgs) (state.Plan, error) {
	if args.Header {
		return t.planAddText(ctx, &args.addTextArgs, textedit.PrependHeader)
	}
	return t.planAddText(ctx, &args.addTextArgs, textedit.Prepend)
}
