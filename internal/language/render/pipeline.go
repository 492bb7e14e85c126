package render

import (
	"cmp"
	"fmt"
	"strings"
)

// Format is the language of a rendered file.
type Format string

// The formats. A pipeline that ends with jinja has FormatText.
const (
	FormatYAML Format = "yaml"
	FormatJSON Format = "json"
	FormatText Format = "text"
)

// Pipeline is the renderers that a file passes through.
type Pipeline struct {
	Jinja  bool
	Format Format
}

const defaultRenderers = "jinja|yaml"

// Shebang returns the pipeline that the first line of a decoded file names, or
// else jinja|yaml. The error names a renderer that Brine lacks.
func Shebang(text string) (Pipeline, error) {
	renderers, _ := cutShebang(text)
	return parsePipeline(cmp.Or(renderers, defaultRenderers))
}

// cutShebang empties the line rather than removing it, so that the others keep their numbers.
func cutShebang(text string) (renderers, rest string) {
	if !strings.HasPrefix(text, "#!") || strings.HasPrefix(text, "#!/") {
		return "", text
	}
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(line[len("#!"):]), text[len(line):]
}

func parsePipeline(renderers string) (Pipeline, error) {
	if format, isOldStyle := strings.CutSuffix(renderers, "_jinja"); isOldStyle {
		renderers = "jinja|" + format
	}
	pipeline := Pipeline{Format: FormatText}
	inOrder := true
	for part := range strings.SplitSeq(renderers, "|") {
		name, options, _ := strings.Cut(strings.TrimSpace(part), " ")
		inOrder = inOrder && pipeline.Format == FormatText
		switch {
		case name != "jinja" && name != string(FormatYAML) && name != string(FormatJSON):
			return Pipeline{}, fmt.Errorf("the renderer %.40q is not supported; "+
				"write the file for jinja|yaml or jinja|json", name)
		case options != "":
			return Pipeline{}, fmt.Errorf("the renderer %s takes no options; remove %.40q", name, options)
		case name == "jinja":
			inOrder, pipeline.Jinja = inOrder && !pipeline.Jinja, true
		default:
			pipeline.Format = Format(name)
		}
	}
	if !inOrder {
		return Pipeline{}, fmt.Errorf("the renderers %.80q are out of order; "+
			"name jinja at most once, and then yaml or json", renderers)
	}
	return pipeline, nil
}
