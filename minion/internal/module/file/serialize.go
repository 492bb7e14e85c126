package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/language/yamlvalue"
	"brine/internal/platform/textfile"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

// noValue is Salt's mark, in the diff of a merge, for a key that was not there.
const noValue = value.Text("<_null_>")

func serializeFunction() oldstate.Function {
	f := define("file.serialize", "Keep data in a YAML or JSON file.", runSerialize, params{
		free("dataset", "The data."),
		text("dataset_pillar", "The pillar key whose value is the data."),
		text("serializer", "The format: yaml, which is the default, or json."),
		text("formatter", "An old name for serializer."),
		typed("serializer_opts", function.List, "Options of PyYAML's dump or Python's json.dumps, such as indent."),
		off("merge_if_exists", "Lay the data over what the file has."),
		text("mode", "The mode, in octal."),
		makedirsParam(),
	}, ownerParams(), writeParams(), showParams(), encodingParams())
	f.Unsupported = []function.Refusal{{Name: "deserializer_opts", Harmless: value.NewList()}}
	return f
}

func runSerialize(ctx context.Context, t *task) (oldstate.Result, error) {
	format := strings.ToLower(cmp.Or(t.Text("serializer"), t.Text("formatter"), "yaml"))
	if t.Has("serializer") && t.Has("formatter") {
		return oldstate.Result{}, errors.New("give only one of serializer and formatter")
	} else if format != "yaml" && format != "json" {
		return oldstate.Result{}, fmt.Errorf("there is no serializer %.40q: use yaml or json, or write the file with a template", format)
	}
	data, dataErr := t.dataset()
	owner, ownerErr := t.owner(ctx)
	mode, modeErr := t.mode("mode")
	if err := cmp.Or(dataErr, ownerErr, modeErr); err != nil {
		return oldstate.Result{}, err
	}
	wanted := wantedFile{rights: owner.withMode(mode), replace: true, makedirs: t.Bool("makedirs")}
	old, data, err := t.merged(ctx, format, data)
	if err != nil {
		return oldstate.Result{}, err
	}
	// A file that has all the data keeps its own layout and comments.
	if old == nil || !value.Equal(old, data) {
		if wanted.content, err = t.serialized(format, data); err != nil {
			return oldstate.Result{}, err
		}
	}
	result, err := t.manage(ctx, wanted, true)
	if _, hasDiff := result.Changes.Get("diff"); hasDiff && old != nil && !t.hidesContent() {
		result.Changes.Set("diff", differences(old, data))
	}
	return result, err
}

func (t *task) dataset() (value.Value, error) {
	switch key := t.Text("dataset_pillar"); {
	case key != "" && value.Truthy(t.Value("dataset")), key == "" && !t.Has("dataset"):
		return nil, errors.New("give one of dataset and dataset_pillar")
	case key == "":
		return t.Value("dataset"), nil
	default:
		data, found := value.Traverse(t.Scope.Pillar, key, "")
		if !found || data == (value.None{}) {
			return nil, fmt.Errorf("dataset_pillar: this minion has no key %.200q", key)
		}
		return data, nil
	}
}

// merged lays data over what the file has, if the state says so. old is nil if nothing was merged.
func (t *task) merged(ctx context.Context, format string, data value.Value) (old, merged value.Value, err error) {
	if !t.Bool("merge_if_exists") || !safefs.IsFile(t.path) {
		return nil, data, nil
	}
	if old, err = t.deserialized(ctx, format); err != nil {
		if t.hidesContent() {
			err = errors.New("set show_changes to True to see why")
		}
		return nil, nil, fmt.Errorf("cannot read %s as %s, to merge with it: %w", t.path, format, err)
	} else if old == (value.None{}) {
		return nil, data, nil
	}
	base, baseIsMap := old.(*value.Map)
	over, overIsMap := data.(*value.Map)
	if !baseIsMap || !overIsMap {
		return nil, nil, fmt.Errorf("merge_if_exists needs a map both in %s and as the dataset", t.path)
	}
	merged, err = render.Merge(base, over, "recurse", false)
	return old, merged, err
}

func (t *task) deserialized(ctx context.Context, format string) (value.Value, error) {
	data, err := safefs.Read(ctx, t.path, t.MaxOutput)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode([]byte(data))
	switch {
	case err != nil || strings.TrimSpace(text) == "":
		return value.None{}, err
	case format == "json":
		return value.ParseJSON([]byte(text))
	default:
		return yamlvalue.Parse(text)
	}
}

func (t *task) serialized(format string, data value.Value) (*content, error) {
	hasEncoding := value.Bool(t.Text("encoding") != "")
	options := value.NewMap().Set("default_flow_style", value.Bool(false)).Set("allow_unicode", hasEncoding)
	if format == "json" {
		options = value.NewMap().Set("indent", value.Int(2)).Set("separators", value.TextList([]string{",", ": "})).
			Set("sort_keys", value.Bool(true)).Set("ensure_ascii", !hasEncoding)
	}
	for _, item := range t.List("serializer_opts") {
		given, ok := item.(*value.Map)
		if !ok {
			return nil, errors.New("each item of serializer_opts must be a NAME: VALUE")
		}
		for name, setting := range given.All() {
			options.Put(name, setting)
		}
	}
	text, err := render.Serialize(format, data, options)
	if err != nil {
		return nil, err
	}
	return t.encoded(text + "\n")
}

// differences has the old and the new value of each key that a merge has changed.
func differences(old, merged value.Value) *value.Map {
	before, wasMap := old.(*value.Map)
	after, isMap := merged.(*value.Map)
	if !wasMap || !isMap {
		return value.NewMap().Set("new", value.Clone(merged)).Set("old", old)
	}
	changed := value.NewMap()
	for key, item := range after.All() {
		if was, found := before.Lookup(key); !found {
			changed.Put(key, differences(noValue, item))
		} else if !value.Equal(was, item) {
			changed.Put(key, differences(was, item))
		}
	}
	return changed
}
