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
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

// noValue is Salt's mark, in the diff of a merge, for a key that was not there.
const noValue = value.Text("<_null_>")

func serializeState() module.State {
	return defineState(function.Spec{
		Name: "file.serialize", Help: "Keep data in a YAML or JSON file.",
		Example: "{name: /etc/docker/daemon.json, serializer: json, dataset: {log-driver: journald}}",
	}, planSerialize)
}

type serializeArgs struct {
	nameArgs
	Dataset        value.Value   `arg:"dataset,secret" exclusive:"data" unless:"dataset_pillar" help:"The data."`
	DatasetPillar  string        `arg:"dataset_pillar,calls" exclusive:"data" help:"The pillar key whose value is the data."`
	Serializer     string        `arg:"serializer,anycase" oneof:"yaml json" exclusive:"format" help:"The format: yaml, which is the default, or json."`
	Formatter      string        `arg:"formatter,anycase" oneof:"yaml json" exclusive:"format" help:"An old name for serializer."`
	SerializerOpts []value.Value `arg:"serializer_opts" help:"Options of PyYAML's dump or Python's json.dumps, such as indent."`
	MergeIfExists  bool          `arg:"merge_if_exists" help:"Lay the data over what the file has."`
	Mode           function.Mode `arg:"mode,orfalse" help:"The mode, in octal."`
	makedirsArgs
	ownerArgs
	wholeFileArgs
	encodingArgs
	_ function.Unsupported `arg:"deserializer_opts" harmless:"[]"`
}

func (a *serializeArgs) format() string {
	return strings.ToLower(cmp.Or(a.Serializer, a.Formatter, "yaml"))
}

func (a *serializeArgs) Check() error {
	for _, item := range a.SerializerOpts {
		if _, isMap := item.(*value.Map); !isMap {
			return errors.New("each item of serializer_opts must be a NAME: VALUE")
		}
	}
	return nil
}

func planSerialize(ctx context.Context, t *task, args *serializeArgs) (state.Plan, error) {
	data, dataErr := t.dataset(args)
	mode, modeErr := modeBits("mode", args.Mode)
	if err := cmp.Or(dataErr, modeErr); err != nil {
		return state.Plan{}, err
	} else if !args.Create && !safefs.IsFile(t.path) {
		return t.notCreated(), nil
	}
	owner, err := t.owner(ctx, args.ownerArgs)
	var old value.Value
	if err == nil && args.MergeIfExists && safefs.IsFile(t.path) {
		old, data, err = t.merged(ctx, args.format(), data)
	}
	if err != nil {
		return state.Plan{}, err
	}
	wanted := &wantedFile{path: t.path, rights: owner.withMode(mode), replace: true, backup: args.Backup}
	// A file that has all the data keeps its own layout and comments.
	if old == nil || !value.Equal(old, data) {
		if wanted.content, err = args.serialized(data); err != nil {
			return state.Plan{}, err
		} else if old != nil && !t.hidesContent {
			wanted.diff = differences(old, data)
		}
	}
	return t.planWholeFile(ctx, wanted, true, args.Makedirs)
}

func (t *task) dataset(args *serializeArgs) (value.Value, error) {
	if args.DatasetPillar == "" {
		return args.Dataset, nil
	}
	data, found := value.Traverse(t.Scope.Pillar, args.DatasetPillar, "")
	if !found || !isGiven(data) {
		return nil, fmt.Errorf("dataset_pillar: this minion has no key %.200q", args.DatasetPillar)
	}
	return data, nil
}

// merged lays data over what the file has. old is nil if nothing was merged.
func (t *task) merged(ctx context.Context, format string, data value.Value) (old, merged value.Value, err error) {
	if old, err = t.deserialized(ctx, format); err != nil {
		if t.hidesContent {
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

func (a *serializeArgs) serialized(data value.Value) (*content, error) {
	format, hasEncoding := a.format(), value.Bool(a.Encoding != "")
	options := value.NewMap().Set("default_flow_style", value.Bool(false)).Set("allow_unicode", hasEncoding)
	if format == "json" {
		options = value.NewMap().Set("indent", value.Int(2)).Set("separators", value.TextList([]string{",", ": "})).
			Set("sort_keys", value.Bool(true)).Set("ensure_ascii", !hasEncoding)
	}
	for _, item := range a.SerializerOpts {
		given, _ := item.(*value.Map)
		for name, setting := range given.All() {
			options.Put(name, setting)
		}
	}
	text, err := render.Serialize(format, data, options)
	if err != nil {
		return nil, err
	}
	return a.encode(text + "\n")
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
