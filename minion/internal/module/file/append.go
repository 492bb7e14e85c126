package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

// partParams are for the edits that can take their text from sources.
func partParams() params {
	return slices.Concat(params{
		free("source", "A file that has the text, or a list of which the first that exists counts."),
		text("source_hash", "The digest of a download, or the URL of a file of digests."),
		free("sources", "Several files, which are all used."),
		free("source_hashes", "Their digests, in the same order."),
		off("skip_verify", "Allow a download without a digest."),
		{Name: "template", Type: function.Any, Default: value.Text("jinja"), Help: "With False, do not render the sources."},
	}, variableParams(), showParams())
}

// sourceTexts returns the rendered text of each of an edit's sources.
func (t *task) sourceTexts(ctx context.Context) (texts []string, err error) {
	sources, hashes := t.items("sources"), t.items("source_hashes")
	if value.Truthy(t.Value("source")) {
		if len(sources) > 0 || len(hashes) > 0 {
			return nil, errors.New("give source and source_hash, or sources and source_hashes, but not both")
		}
		sources, hashes = []value.Value{t.Value("source")}, []value.Value{t.Value("source_hash")}
	}
	for at, item := range sources {
		request, alternatives := fetch.Request{SkipVerify: t.Bool("skip_verify")}, []value.Value{item}
		if at < len(hashes) && value.Truthy(hashes[at]) {
			request.Hash = value.AsText(hashes[at])
		}
		if list, ok := item.(*value.List); ok {
			alternatives = list.Items
		}
		found, err := t.findSource(ctx, alternatives, request)
		if err != nil {
			return nil, err
		}
		part, err := t.sourceContent(ctx, found, value.NewMap)
		if err != nil {
			return nil, err
		}
		text, err := head(ctx, part.open, maxTemplate)
		if err != nil {
			return nil, err
		} else if len(text) > maxTemplate || isBinary(text) {
			return nil, fmt.Errorf("%s is binary or over %d MiB, so it cannot be added to a text file", found.Shown, maxTemplate>>20)
		}
		texts = append(texts, strings.TrimPrefix(text, byteOrderMark))
	}
	return texts, nil
}

// chunks returns the texts to add, each of which is sought in the file as a whole.
func (t *task) chunks(ctx context.Context) ([]string, error) {
	chunks, err := t.sourceTexts(ctx)
	if err != nil || len(chunks) > 0 {
		return chunks, err
	} else if !t.Has("text") {
		return nil, errors.New("there is nothing to add: give text, source or sources")
	}
	return t.texts("text"), nil
}

func textParams() params {
	return params{free("text", "The text to add, or a list of texts; each is added unless the file has it."), makedirsParam()}
}

func appendFunction() oldstate.Function {
	return define("file.append", "Add text to the end of a file, unless it has it.", runAppend, textParams(), partParams(),
		params{on("ignore_whitespace", "If false, look for the text exactly, anywhere in a line.")})
}

func runAppend(ctx context.Context, t *task) (oldstate.Result, error) {
	chunks, err := t.chunks(ctx)
	if err != nil {
		return oldstate.Result{}, err
	}
	holds := holdsLines
	if !t.Bool("ignore_whitespace") {
		holds = func(text, chunk string) bool { return strings.Contains(withLF(text)+"\n", withLF(chunk)) }
	}
	return t.edit(ctx, edit{creates: true, apply: func(text string) (string, error) {
		added := linesFor(text, slices.DeleteFunc(chunks, func(chunk string) bool { return holds(text, chunk) }))
		if added == "" {
			return text, nil
		}
		return finished(text) + added, nil
	}})
}

func prependFunction() oldstate.Function {
	return define("file.prepend", "Add text to the start of a file, unless it has it.", runPrepend, textParams(), partParams(),
		params{off("header", "Look for the text only at the very start.")})
}

func runPrepend(ctx context.Context, t *task) (oldstate.Result, error) {
	chunks, err := t.chunks(ctx)
	if err != nil {
		return oldstate.Result{}, err
	}
	return t.edit(ctx, edit{creates: true, apply: func(text string) (string, error) {
		if !t.Bool("header") {
			return linesFor(text, slices.DeleteFunc(chunks, func(chunk string) bool { return holdsLines(text, chunk) })) + text, nil
		}
		header := linesFor(text, chunks)
		if strings.HasPrefix(withLF(finished(text)), withLF(header)) {
			return text, nil
		}
		return header + text, nil
	}})
}

// linesFor writes chunks as lines that end as those of text do.
func linesFor(text string, chunks []string) string {
	return strings.ReplaceAll(asLines(value.TextList(chunks)), "\n", safefs.LineEnding(text))
}

// finished gives the last line an ending, if it lacks one.
func finished(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + safefs.LineEnding(text)
}

// holdsLines reports whether whole lines of text have the words of chunk, however they are spaced.
func holdsLines(text, chunk string) bool {
	words := strings.Fields(chunk)
	for len(words) > 0 {
		if text = strings.TrimLeftFunc(text, unicode.IsSpace); text == "" {
			return false
		}
		rest, found := text, true
		for at := 0; at < len(words) && found; at++ {
			rest, found = strings.CutPrefix(strings.TrimLeftFunc(rest, unicode.IsSpace), words[at])
		}
		if tail, _, _ := strings.Cut(rest, "\n"); found && strings.TrimSpace(tail) == "" {
			return true
		}
		_, text, _ = strings.Cut(text, "\n")
	}
	return true
}
