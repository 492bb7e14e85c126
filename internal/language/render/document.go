package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/language/render/budget"
	"brine/internal/language/render/taint"
	"brine/internal/language/yamlvalue"
	"brine/internal/platform/textfile"
	"brine/internal/value"
)

// Document is a rendered SLS. The Value of an empty one's Root is None.
type Document struct {
	File File
	Root *yamlvalue.Node
	// Foreign knows which of its texts came from a less trusted party. It is nil if none did.
	Foreign *taint.Store

	// output is nil if Jinja did not run.
	output *jinja.Output
}

// Place returns the line of the template that wrote a node.
func (d *Document) Place(node *yamlvalue.Node) Place { return d.placeOf(node.Line) }

func (d *Document) placeOf(line int) Place {
	place := Place{d.File.Env, d.File.Path, line}
	if d.output != nil && line > 0 {
		template, templateLine := d.output.Origin(line)
		place.Path, place.Line = cmp.Or(template, place.Path), templateLine
	}
	return place
}

// Document reads a file and passes it through its renderers: jinja and yaml, unless
// its first line or the renderer of Opts names others. variables may be nil. Every error of the file is an *Error.
func (s *Scope) Document(ctx context.Context, file File, variables *value.Map) (*Document, error) {
	file.Env = s.envOr(file.Env)
	source, err := s.Files.Read(ctx, file.Env, file.Path)
	if err != nil {
		return nil, file.fault(0, err)
	}
	return s.DocumentOf(ctx, file, source, variables)
}

// DocumentOf is Document for a source that is not among the scope's files.
func (s *Scope) DocumentOf(ctx context.Context, file File, source []byte, variables *value.Map) (*Document, error) {
	renderers, _ := entryOrNone(s.Opts, value.Text("renderer")).(value.Text)
	holes := s.newHoles()
	if seal := s.sealing(0); seal != nil {
		holes = seal.Holes
	}
	document, format, err := s.document(ctx, file, source, string(renderers), variables, holes)
	if err == nil && format == FormatText {
		return nil, file.fault(1, errors.New("jinja alone gives text, not data; write #!jinja|yaml"))
	}
	return document, err
}

// document uses renderers unless the source names its own.
func (s *Scope) document(
	ctx context.Context, file File, source []byte, renderers string, variables *value.Map, holes *Holes,
) (*Document, Format, error) {
	text, err := file.decode(source)
	if err == nil && s.nesting > 0 {
		err = budget.ChargeParsing(ctx, len(source))
	}
	if err != nil {
		return nil, "", err
	}
	named, rest := cutShebang(text)
	pipeline, err := parsePipeline(cmp.Or(named, renderers, defaultRenderers))
	if err != nil {
		return nil, "", file.fault(1, err)
	}
	if pipeline.Format != FormatText {
		// Drop the renderer line. JSON has no comments, and in YAML a tag such as {%- would join the next line to it.
		text = rest
	}
	document := &Document{File: file}
	if pipeline.Jinja {
		output, err := s.evaluate(ctx, file, text, file.SLS != "", variables, holes)
		if err != nil {
			return nil, "", err
		}
		document.output, text = &output, withFinalNewline(output.Text, text)
	}
	if s.nesting > 0 && pipeline.Jinja {
		if err := budget.ChargeParsing(ctx, len(text)); err != nil {
			return nil, "", err
		}
	}
	parser := yamlvalue.Parser{
		MaxMarks: s.MaxYAMLMarks, NameLine: func(line int) string { return document.placeOf(line).String() },
	}
	switch hasHoles := holes.In(text); {
	case pipeline.Format == FormatText:
		document.Root = &yamlvalue.Node{Value: value.TextOrBytes(holes.Text(text))}
	case hasHoles && s.sealing(0) != nil:
		// A placeholder without quotes is not valid JSON, so parse the text as YAML, which includes JSON.
		pipeline.Format = FormatYAML
		document.Root, err = parser.ParseTree(holes.withoutBlanks(text))
	case hasHoles:
		document.Foreign = s.foreign
		document.Root, err = holes.read(ctx, parser, pipeline.Format, text)
	case pipeline.Format == FormatYAML:
		document.Root, err = parser.ParseTree(text)
	default:
		err = document.readJSON(text)
	}
	if err != nil {
		return nil, "", document.locate(err)
	}
	return document, pipeline.Format, nil
}

// locate gives a parser's error its place in the template.
func (d *Document) locate(err error) *Error {
	fault, failed := errors.AsType[*yamlvalue.Error](err)
	if !failed {
		return d.File.fault(0, err)
	}
	problem := fault.Problem
	if fault.RepeatedKey != nil {
		problem = fmt.Sprintf("%.80q: %s", fault.RepeatedKey.Text, problem)
	}
	return &Error{d.placeOf(fault.Line), errors.New(problem)}
}

func (d *Document) readJSON(text string) error {
	var data value.Value = value.None{}
	if strings.TrimSpace(text) != "" {
		var err error
		if data, err = value.ParseJSON([]byte(text)); err != nil {
			return err
		}
	}
	d.Root = nodeOf(data)
	return nil
}

// nodeOf converts a value to a tree of nodes, without line numbers.
func nodeOf(v value.Value) *yamlvalue.Node {
	node := &yamlvalue.Node{Value: v}
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items {
			node.Items = append(node.Items, nodeOf(item))
		}
	case *value.Map:
		for key, item := range v.All() {
			node.Entries = append(node.Entries, yamlvalue.Entry{Key: nodeOf(key), Item: nodeOf(item)})
		}
	default:
		_, isText := v.(value.Text)
		node.Text, node.Plain = value.Str(v), !isText
	}
	return node
}

func (f File) fault(line int, cause error) *Error { return &Error{Place{f.Env, f.Path, line}, cause} }

func (f File) decode(source []byte) (string, error) {
	text, err := textfile.Decode(source)
	if fault, failed := errors.AsType[*textfile.Error](err); failed {
		return "", f.fault(fault.Line, errors.New(fault.Problem))
	}
	return text, err
}
