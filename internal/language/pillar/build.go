package pillar

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/language/render"
	"brine/internal/language/render/budget"
	"brine/internal/language/top"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
	"brine/proto"
)

const (
	// maxRenders limits the files of one pillar. A file counts each time that it is used.
	maxRenders = 20_000
	// maxIncludeDepth limits the includes within includes.
	maxIncludeDepth = 100
	// maxParts limits the data of all those files together, before they override each other.
	maxParts = 4 * proto.MaxPillar
	// itemSize is what a value counts towards maxParts, besides its text.
	itemSize = 16
)

type fileKey struct{ env, path string }

// builder builds one pillar. It never modifies a parsed document, since other builders share those.
type builder struct {
	*Tree
	scope *render.Scope
	// own has each file's data without its includes, and open the files whose includes are being read.
	own           map[fileKey]*value.Map
	open          map[fileKey]bool
	renders, size int
}

// include is one item of a file's include list.
type include struct {
	top.Entry
	// key is the path under which the data goes, and defaults are variables for its template.
	key      string
	defaults *value.Map
}

func (b *builder) build(ctx context.Context, entries []top.Entry) (*value.Map, error) {
	pillar := clone(b.Base)
	for _, entry := range entries {
		files, err := top.Locate(ctx, b.scope, entry)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			data, err := b.render(ctx, file, nil)
			if err != nil {
				return nil, err
			}
			if err := b.merge(pillar, data); err != nil {
				return nil, &render.Error{Place: entry.Place, Cause: err}
			}
		}
	}
	return pillar, nil
}

// render returns a file's data with that of its includes.
func (b *builder) render(ctx context.Context, file render.File, defaults *value.Map) (*value.Map, error) {
	document, err := b.document(ctx, file, defaults)
	if err != nil {
		return nil, err
	}
	own, includes, err := split(document)
	if err != nil {
		return nil, err
	}
	key, place := fileKey{file.Env, file.Path}, render.Place{Env: file.Env, Path: file.Path}
	b.own[key], b.open[key] = own, true
	defer delete(b.open, key)
	if err := b.charge(ctx, own); err != nil {
		return nil, &render.Error{Place: place, Cause: err}
	}
	if len(includes) == 0 {
		return own, nil
	}
	var parts []*value.Map
	for _, item := range includes {
		more, err := b.include(ctx, item, defaults)
		if err != nil {
			return nil, err
		}
		parts = append(parts, more...)
	}
	at := len(parts)
	if b.Settings.PillarIncludesOverride {
		at = 0
	}
	merged := value.NewMap()
	for _, part := range slices.Insert(parts, at, own) {
		if err := b.merge(merged, part); err != nil {
			return nil, &render.Error{Place: place, Cause: err}
		}
	}
	return merged, nil
}

func (b *builder) include(ctx context.Context, item include, inherited *value.Map) (parts []*value.Map, err error) {
	files, err := top.Locate(ctx, b.scope, item.Entry)
	if err != nil {
		return nil, err
	}
	if item.defaults != nil {
		inherited = item.defaults
	}
	for _, file := range files {
		// As in Salt, a file that is included again contributes only its own data, unless the include has options.
		key := fileKey{file.Env, file.Path}
		data, seen := b.own[key]
		if !seen || !b.open[key] && (item.key != "" || item.defaults != nil) {
			if data, err = b.render(ctx, file, inherited); err != nil {
				return nil, err
			}
		} else if err := b.charge(ctx, data); err != nil {
			return nil, &render.Error{Place: item.Place, Cause: err}
		}
		if data.Len() == 0 {
			continue
		}
		if item.key != "" {
			for _, step := range slices.Backward(strings.SplitN(item.key, value.DefaultDelimiter, value.MaxDepth)) {
				data = value.NewMap().Set(step, data)
			}
		}
		parts = append(parts, data)
	}
	return parts, nil
}

func (b *builder) document(ctx context.Context, file render.File, defaults *value.Map) (*render.Document, error) {
	key := fileKey{file.Env, file.Path}
	if document, known := b.documents.Load(key); known {
		return document.(*render.Document), nil
	}
	b.scope.Env = file.Env
	document, err := b.scope.Document(ctx, file, variables(defaults))
	if err == nil && b.files.isStatic(file.Env, file.Path) {
		b.documents.Store(key, document)
	}
	return document, err
}

// merge merges over into dest. It modifies only the top level of dest, and copies only the entries that both have.
func (b *builder) merge(dest, over *value.Map) error {
	shared, replacing := value.NewMap(), value.NewMap()
	for key, item := range over.All() {
		if old, found := dest.Lookup(key); found {
			shared.Put(key, old)
			replacing.Put(key, item)
		} else {
			dest.Put(key, item)
		}
	}
	merged, err := render.Merge(shared, replacing, budget.MergeStrategy(b.Settings.PillarMerging),
		b.Settings.PillarMergeLists)
	for key, item := range merged.All() {
		dest.Put(key, item)
	}
	return err
}

// charge counts one use of a file against the limits.
func (b *builder) charge(ctx context.Context, data *value.Map) error {
	b.renders, b.size = b.renders+1, b.size+sizeOf(data)
	switch {
	case b.size > maxParts:
		return errTooLarge()
	case b.renders > maxRenders:
		return safeError(fmt.Sprintf("it is made of more than %d files and includes", maxRenders))
	case len(b.open) > maxIncludeDepth:
		return safeError(fmt.Sprintf("includes are nested more than %d deep", maxIncludeDepth))
	default:
		return context.Cause(ctx)
	}
}

func sizeOf(v value.Value) int {
	size := itemSize
	switch v := v.(type) {
	case value.Text:
		size += len(v)
	case value.Bytes:
		size += len(v)
	case *value.List:
		for _, item := range v.Items {
			size += sizeOf(item)
		}
	case *value.Map:
		for key, item := range v.All() {
			size += sizeOf(key) + sizeOf(item)
		}
	}
	return size
}

// split separates a document's data from its include list.
func split(document *render.Document) (own *value.Map, includes []include, err error) {
	fail := func(node *yamlvalue.Node, cause error) (*value.Map, []include, error) {
		return nil, nil, &render.Error{Place: document.Place(node), Cause: cause}
	}
	if _, isMap := document.Root.Value.(*value.Map); !isMap && value.Truthy(document.Root.Value) {
		return fail(document.Root, safeError(`a pillar file must be a map, with lines of "key: value"`))
	}
	own = value.NewMap()
	for _, entry := range document.Root.Entries {
		if entry.Key.Value != value.Text("include") {
			own.Put(entry.Key.Value, entry.Item.Value)
			continue
		}
		if err := document.Foreign.CheckSpelt(entry.Key.Text, "the key include"); err != nil {
			return fail(entry.Key, safeError(err.Error()))
		}
		if len(entry.Item.Items) == 0 && value.Truthy(entry.Item.Value) {
			return fail(entry.Key, safeError("include must be a list of SLS names"))
		}
		for _, node := range entry.Item.Items {
			item, err := readInclude(document, node)
			if err != nil {
				return fail(node, err)
			}
			item.Place = document.Place(node)
			includes = append(includes, item)
		}
	}
	return own, includes, nil
}

func readInclude(document *render.Document, node *yamlvalue.Node) (item include, err error) {
	malformed := safeError("an include must be an SLS name, or a name with key and defaults indented under it")
	if len(node.Entries) == 1 {
		options := node.Entries[0].Item
		if node = node.Entries[0].Key; len(options.Entries) == 0 && value.Truthy(options.Value) {
			return item, malformed
		}
		for _, option := range options.Entries {
			if err := document.Foreign.CheckSpelt(option.Key.Text, "the option of an include"); err != nil {
				return item, safeError(err.Error())
			}
			defaults, isMap := option.Item.Value.(*value.Map)
			switch name := option.Key.Text; {
			case name == "defaults" && isMap:
				item.defaults = defaults
			case (name == "key" || name == "defaults") && option.Item.Value == value.None{}:
			case name == "key" && value.IsScalar(option.Item.Value):
				item.key = option.Item.Text
			default:
				return item, malformed
			}
		}
	}
	if !value.IsScalar(node.Value) || node.Text == "" {
		return item, malformed
	}
	if err := document.Foreign.CheckSLS(node.Text); err != nil {
		return item, safeError(err.Error())
	}
	item.Env = document.File.Env
	item.SLS, err = document.File.Include(node.Text)
	return item, err
}
