package state

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"brine/internal/language/render"
	"brine/internal/language/sls"
	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

// These functions take their states from their arguments, and not from the tree.

type highArgs struct {
	Data *value.Map `arg:"data,required" help:"What an SLS would render to."`
	runArgs
}

func compileHigh(ctx context.Context, s *session, args *highArgs) (compiled, error) {
	return compileData(ctx, s, args.Data)
}

func compileData(ctx context.Context, s *session, data *value.Map) (compiled, error) {
	tree := sls.LoadData(ctx, s.scope, data)
	chunks := tree.Compile()
	return compiled{chunks, tree.Findings}, nil
}

type singleArgs struct {
	Fun  string `arg:"fun,required" help:"The state function, such as pkg.installed."`
	Name string `arg:"name,required" help:"The state's name."`
	runArgs
	Arguments *value.Map `arg:"arguments,keywords" help:"The state's other arguments."`
}

func compileSingle(ctx context.Context, s *session, args *singleArgs) (compiled, error) {
	// Test=True must not pass as an unknown argument of the state, which gets only a warning after the change is made.
	for key := range args.Arguments.All() {
		if strings.EqualFold(value.Str(key), "test") {
			return compiled{}, fmt.Errorf("there is no argument %q; did you mean test?", value.Str(key))
		}
	}
	return compileOne(ctx, s, args.Fun, args.Name, args.Arguments.Set("name", value.Text(args.Name)))
}

type lowArgs struct {
	Data *value.Map `arg:"data,required" help:"The state's arguments, with state, fun and name."`
	runArgs
}

func (a lowArgs) request() request { return request{runArgs: a.runArgs, bareResult: true} }

func compileLow(ctx context.Context, s *session, args *lowArgs) (compiled, error) {
	arguments := args.Data.Clone()
	take := func(key string) string {
		item, found := arguments.Get(key)
		if !found {
			return ""
		}
		arguments.Delete(value.Text(key))
		return value.Str(item)
	}
	prefix, fun, name, id := take("state"), take("fun"), take("name"), take("__id__")
	if prefix == "" || fun == "" || name == "" {
		return compiled{}, errors.New("low data needs state, fun and name, " +
			"as in {state: pkg, fun: installed, name: vim}")
	}
	if take("__sls__"); id == "" {
		id = name
	}
	return compileOne(ctx, s, prefix+"."+fun, id, arguments.Set("name", value.Text(name)))
}

func compileOne(ctx context.Context, s *session, fullName, id string, arguments *value.Map) (compiled, error) {
	if !strings.Contains(fullName, ".") {
		return compiled{}, fmt.Errorf("%.80q is not a state function, which has the form pkg.installed", fullName)
	}
	// The id is set afterwards, as it may be a word that an SLS keeps for itself, such as include.
	declaration := value.NewMap().Set(fullName, value.NewList(arguments))
	single, err := compileData(ctx, s, value.NewMap().Set("single", declaration))
	for _, chunk := range single.chunks {
		chunk.ID = id
	}
	return single, err
}

// maxTemplateSize is that of an SLS on the file server.
const maxTemplateSize = 16 << 20

type templateFileArgs struct {
	Tem string `arg:"tem,required" help:"Its absolute path; .sls may be left out."`
	runArgs
}

func compileTemplateFile(ctx context.Context, s *session, args *templateFileArgs) (compiled, error) {
	path := strings.TrimSuffix(args.Tem, ".sls") + ".sls"
	if !filepath.IsAbs(path) {
		return compiled{}, errors.New("tem must be an absolute path on the minion; " +
			"state.apply runs the SLS files of file_roots")
	}
	text, err := safefs.Read(ctx, path, maxTemplateSize)
	if err != nil {
		return compiled{}, err
	}
	return compileSource(ctx, s, filepath.ToSlash(path), text)
}

type templateTextArgs struct {
	Tem string `arg:"tem,required" help:"The text."`
	runArgs
}

func compileTemplateText(ctx context.Context, s *session, args *templateTextArgs) (compiled, error) {
	return compileSource(ctx, s, "<string>", args.Tem)
}

func compileSource(ctx context.Context, s *session, name, text string) (compiled, error) {
	file := render.File{Env: s.scope.Env, Path: name, SLS: name}
	document, err := s.scope.DocumentOf(ctx, file, []byte(text), nil)
	if err != nil {
		return compiled{}, err
	}
	tree := sls.LoadDocument(ctx, s.scope, document)
	chunks := tree.Compile()
	return compiled{chunks, tree.Findings}, nil
}
