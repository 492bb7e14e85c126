package render

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"brine/internal/language/jinja"
	"brine/internal/language/render/taint"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// shape is YAML syntax put around a placeholder, so that the parser sees a list or a map there. That lets a
// template append items to a serialised list, add keys to a map, or use one after <<.
type shape struct{ kind, opening, closing string }

const anyMap = "map"

var (
	blockList = shape{"list", "- ", ""}
	blockMap  = shape{anyMap, "", ": 0"}
	flowMap   = shape{anyMap, "{", "}"}
)

func (f *filler) shapeOf(hole *Hole) shape {
	origin := f.origin(hole)
	entries, isMap := origin.Subject.(*value.Map)
	switch {
	case origin.Kind < taint.Printed || f.isJSON:
		return shape{}
	case strings.HasPrefix(origin.Source, "- "):
		return blockList
	case isMap && strings.HasPrefix(origin.Source, "{"):
		return flowMap
	case entries.Len() > 0 && !strings.HasPrefix(origin.Source, "["):
		return blockMap
	default:
		return shape{}
	}
}

// rewrite returns masked with what write gives for each hole. before is the result so far.
func (h *Holes) rewrite(masked string, write func(before string, hole *Hole, placeholder string) string) string {
	var result strings.Builder
	for own, hole := range h.Parts(masked) {
		if result.WriteString(own); hole != nil {
			masked = masked[len(own):]
			end := strings.Index(masked, endOfPlaceholder) + len(endOfPlaceholder)
			result.WriteString(write(result.String(), hole, masked[:end]))
			masked = masked[end:]
		}
	}
	return result.String()
}

// Where YAML allows no placeholder: in the name of an anchor or an alias, and after a tag such as !!int.
var (
	needsTrueText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|[\s\[{,])([&*][\w-]*|!!(int|float|bool|binary) +(['"]|\|\s+)?)$`)
	})
	isToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w+/=.-]+$`) })
)

// lookBehind is how much of the text before a placeholder needsTrueText is given.
const lookBehind = 200

func (f *filler) parseYAML(masked string) (*yamlvalue.Node, error) {
	masked = f.rewrite(masked, func(_ string, hole *Hole, placeholder string) string {
		shape := f.shapeOf(hole)
		return shape.opening + placeholder + shape.closing
	})
	root, err := f.parser.ParseTree(masked)
	if err != nil {
		mended := f.rewrite(masked, func(before string, hole *Hole, placeholder string) string {
			if isToken().MatchString(hole.Text) &&
				needsTrueText().MatchString(before[max(len(before)-lookBehind, 0):]) {
				return hole.Text
			}
			return placeholder
		})
		if mended != masked {
			masked = mended
			root, err = f.parser.ParseTree(masked)
		}
	}
	if fault, failed := errors.AsType[*yamlvalue.Error](err); failed && fault.RepeatedKey != nil {
		fault.RepeatedKey.Text = f.Text(fault.RepeatedKey.Text)
	}
	if err == nil && slices.ContainsFunc(f.all, func(hole Hole) bool { return strings.Contains(hole.Text, "\n") }) {
		err = f.unfold(root, masked)
	}
	return root, err
}

// scalars returns the scalars of a tree, in order.
func scalars(node *yamlvalue.Node, found []*yamlvalue.Node) []*yamlvalue.Node {
	for _, item := range node.Items {
		found = scalars(item, found)
	}
	for _, entry := range node.Entries {
		found = scalars(entry.Item, scalars(entry.Key, found))
	}
	if value.IsScalar(node.Value) {
		found = append(found, node)
	}
	return found
}

// unfold handles holes of several lines inside block scalars, where YAML has to remove the block's indent. Each
// line gets its own placeholder, so the parser sees only its indent and its line break.
func (f *filler) unfold(root *yamlvalue.Node, masked string) error {
	// inBlock has, for each hole of several lines in a block, how far its line is indented within the block.
	inBlock, first := map[string]int{}, scalars(root, nil)
	for _, node := range first {
		if node.Style != yamlvalue.Block {
			continue
		}
		for line := range strings.Lines(node.Text) {
			f.rewrite(line, func(_ string, hole *Hole, placeholder string) string {
				// A word for a shell stays as it is, and in one piece.
				if strings.Contains(hole.Text, "\n") && f.origin(hole).Kind != taint.Quoted {
					inBlock[placeholder] = indentOf(line)
				}
				return ""
			})
		}
	}
	if len(inBlock) == 0 {
		return nil
	}
	lines := 0
	for _, hole := range f.all {
		lines += strings.Count(hole.Text, "\n")
	}
	if err := jinja.Charge(f.ctx, lines, lines*holeBytes); err != nil {
		return err
	}
	var unfolded strings.Builder
	for line := range strings.Lines(masked) {
		unfolded.WriteString(f.unfoldLine(line, inBlock))
	}
	again, err := f.parser.ParseTree(unfolded.String())
	if err != nil {
		return err
	}
	// Take only the texts from the second parse. The structure and the line numbers stay those of the first.
	if second := scalars(again, nil); len(second) == len(first) {
		for i, node := range first {
			if node.Style == yamlvalue.Block && second[i].Style == yamlvalue.Block {
				node.Text, node.Value = second[i].Text, second[i].Value
			}
		}
	}
	return nil
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func (f *filler) unfoldLine(line string, inBlock map[string]int) string {
	var unfolded strings.Builder
	rest := line
	for f.In(rest) {
		start := strings.Index(rest, f.mark)
		end := start + strings.Index(rest[start:], endOfPlaceholder) + len(endOfPlaceholder)
		hole := f.Whole(&yamlvalue.Node{Text: rest[start:end], Plain: true})
		if hole == nil {
			break
		}
		within, found := inBlock[rest[start:end]]
		shape := f.shapeOf(hole)
		after := strings.TrimPrefix(rest[end:], shape.closing)
		if found && staysInBlock(hole.Text, indentOf(line)-within, strings.TrimSpace(after) == "") {
			unfolded.WriteString(strings.TrimSuffix(rest[:start], shape.opening) + f.lines(hole))
			rest = after
		} else {
			unfolded.WriteString(rest[:end])
			rest = rest[end:]
		}
	}
	return unfolded.String() + rest
}

// staysInBlock reports whether all further lines of text are blank or indented enough.
// Unless text ends its line, what follows must be indented too.
func staysInBlock(text string, indent int, endsLine bool) bool {
	lines := strings.Split(text, "\n")[1:]
	for i, line := range lines {
		blank := strings.Trim(line, " \r") == "" && (endsLine || i < len(lines)-1)
		if !blank && indentOf(line) < indent {
			return false
		}
	}
	return true
}

// lines returns a placeholder for each line of a hole, between its white space.
func (f *filler) lines(hole *Hole) string {
	var masked strings.Builder
	for line := range strings.Lines(hole.Text) {
		content := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		if masked.Len() > 0 {
			masked.WriteString(content[:indentOf(content)])
			content = content[indentOf(content):]
		}
		masked.WriteString(f.hide(f.foreign.Join(taint.Foreign(content))))
		if strings.HasSuffix(line, "\n") {
			masked.WriteByte('\n')
		}
	}
	return masked.String()
}

// parseJSON puts the placeholders that are outside strings into strings, and then treats them as unquoted.
func (f *filler) parseJSON(masked string) (*yamlvalue.Node, error) {
	inString, escaped, read := false, false, 0
	bare := map[string]bool{}
	masked = f.rewrite(masked, func(before string, _ *Hole, placeholder string) string {
		for ; read < len(before); read++ {
			if before[read] == '"' && !escaped {
				inString = !inString
			}
			escaped = before[read] == '\\' && !escaped
		}
		if inString {
			return placeholder
		}
		bare[placeholder] = true
		return `"` + placeholder + `"`
	})
	data, err := value.ParseJSON([]byte(masked))
	if err != nil {
		return nil, err
	}
	root := nodeOf(data)
	for _, node := range scalars(root, nil) {
		if node.Plain = node.Plain || bare[node.Text]; !node.Plain {
			node.Style = yamlvalue.DoubleQuoted
		}
	}
	return root, nil
}
