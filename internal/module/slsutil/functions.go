// Package slsutil has the tools for writing SLS files: merging maps, rendering and serializing,
// finding files in the tree, and the banner of a managed file.
package slsutil

import (
	"context"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
)

// Functions returns the module's functions.
func Functions() render.Functions {
	const pure = function.ReadOnly | function.ReturnsPillar
	// These are not ReadOnly, since they wait for the file server.
	const onTree = function.ReturnsPillar
	return render.Functions{
		function.Define(function.Spec{
			Name: "slsutil.merge", Help: "Lay one map over a copy of another.",
			Example: "'{a: 1}' '{b: 2}'", Traits: pure,
		}, merge),
		function.Define(function.Spec{
			Name: "slsutil.merge_all", Help: "Lay each map of a list over those before it.",
			Example: "'[{a: 1}, {b: 2}]'", Traits: pure,
		}, mergeAll),
		function.Define(function.Spec{
			Name: "slsutil.update", Help: "Lay one map over another, in place.",
			Example: "'{a: 1}' '{b: 2}'", Traits: pure,
		}, update),
		function.Define(function.Spec{
			Name: "slsutil.renderer", Help: "Render a file or a text, and return the data or the text that it gives.",
			Example: "salt://nginx/init.sls", Traits: onTree | function.UsesPillar | function.CallsOthers,
		}, renderer),
		function.Define(function.Spec{
			Name: "slsutil.banner", Help: "Return a boxed comment that says that a file is managed.", Traits: pure,
		}, banner),
		function.Define(function.Spec{
			Name: "slsutil.serialize", Help: "Write a value as YAML or JSON.", Example: "json '{a: 1}'", Traits: pure,
		}, serialize),
		function.Define(function.Spec{
			Name: "slsutil.deserialize", Help: "Read YAML or JSON.", Example: "yaml 'a: 1'", Traits: pure,
		}, deserialize),
		function.Define(function.Spec{
			Name: "slsutil.boolstr", Help: "Return one of two values, by whether a third is true.",
			Example: "True on off", Traits: pure,
		}, boolstr),
		function.Define(function.Spec{
			Name: "slsutil.file_exists", Help: "Say whether the file server has a file.",
			Example: "nginx/init.sls", Traits: onTree,
		}, exists("")),
		function.Define(function.Spec{
			Name: "slsutil.dir_exists", Help: "Say whether the file server has a folder.",
			Example: "nginx/files", Traits: onTree,
		}, exists("/")),
		function.Define(function.Spec{
			Name: "slsutil.path_exists", Help: "Say whether the file server has a file or a folder.",
			Example: "nginx", Traits: onTree,
		}, exists("", "/")),
		function.Define(function.Spec{
			Name:    "slsutil.findup",
			Help:    "Find a file in a folder of the file server, or in the nearest one above it.",
			Example: "nginx/sites map.jinja", Traits: onTree,
		}, findUp),
	}
}

type rendererArgs struct {
	Path      string     `arg:"path" help:"A salt:// URL, or a path on the minion."`
	String    string     `arg:"string,pairs" help:"The text to render instead."`
	Renderers string     `arg:"default_renderer" default:"jinja|yaml" help:"The renderers, unless the first line names others."`
	Variables *value.Map `arg:"keywords,keywords" help:"Variables for the template, and saltenv."`
}

func renderer(ctx context.Context, s *render.Scope, args *rendererArgs) (value.Value, error) {
	return s.RenderSource(ctx, render.Source{
		URL: args.Path, Text: args.String, Renderers: args.Renderers, Variables: args.Variables,
	})
}

type serializeArgs struct {
	Serializer string      `arg:"serializer,required" help:"yaml or json."`
	Obj        value.Value `arg:"obj,required" help:"The value."`
	Options    *value.Map  `arg:"keywords,keywords" help:"Options, such as default_flow_style or indent."`
}

func serialize(_ context.Context, _ *render.Scope, args *serializeArgs) (value.Value, error) {
	text, err := render.Serialize(args.Serializer, args.Obj, args.Options)
	return value.TextOrBytes(text), err
}

type deserializeArgs struct {
	Serializer render.Format `arg:"serializer,required" help:"yaml or json."`
	Text       string        `arg:"stream_or_string,required" help:"The text."`
}

func deserialize(ctx context.Context, s *render.Scope, args *deserializeArgs) (value.Value, error) {
	return s.Deserialize(ctx, args.Serializer, args.Text)
}

type boolstrArgs struct {
	Value value.Value `arg:"value,required" help:"The value to test."`
	True  value.Value `arg:"true" default:"'true'" help:"The answer if it is true."`
	False value.Value `arg:"false" default:"'false'" help:"The answer if it is not."`
}

func boolstr(_ context.Context, _ *render.Scope, args *boolstrArgs) (value.Value, error) {
	if value.Truthy(args.Value) {
		return args.True, nil
	}
	return args.False, nil
}
