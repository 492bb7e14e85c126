package filters

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/value"
)

// declared is a filter whose arguments are declared by a struct.
type declared = function.Function[*Host]

// anyArgs are the arguments of a filter that takes only its subject, of any type.
type anyArgs struct {
	Value value.Value `arg:"value,required"`
}

// textArgs is anyArgs for text. A number is taken as it prints.
type textArgs struct {
	Text string `arg:"value,required"`
}

func tableOf(filters ...declared) table {
	all := table{}
	for _, f := range filters {
		all[f.Name] = func(ctx context.Context, h *Host, args []value.Value, keywords *value.Map) (value.Value, error) {
			return Call(ctx, &f, h, args, keywords)
		}
	}
	return all
}

// hosted declares a filter that needs the Host.
func hosted[A any](name string, run func(context.Context, *Host, A) (value.Value, error)) declared {
	return function.Define(function.Spec{Name: name}, run)
}

// define declares a filter that charges its work to the render of ctx.
func define[A any](name string, run func(context.Context, A) (value.Value, error)) declared {
	return hosted(name, func(ctx context.Context, _ *Host, args A) (value.Value, error) { return run(ctx, args) })
}

// pure declares a filter that needs only its arguments.
func pure[A any](name string, run func(A) (value.Value, error)) declared {
	return hosted(name, func(_ context.Context, _ *Host, args A) (value.Value, error) { return run(args) })
}

// raw makes a filter without arguments that sees its subject as the template holds it.
func raw(run func(subject value.Value) value.Value) filter {
	return func(_ context.Context, _ *Host, args []value.Value, keywords *value.Map) (value.Value, error) {
		if len(args)+keywords.Len() > 1 {
			return nil, errors.New("it takes no arguments")
		}
		return run(args[0]), nil
	}
}

// expression makes a filter of a Jinja expression over value, args and keywords.
// source must be a constant, and never a user's text.
func expression(source string) filter {
	return func(ctx context.Context, host *Host, args []value.Value, keywords *value.Map) (value.Value, error) {
		template, err := host.Parse("{% do keep(" + source + ") %}")
		if err != nil {
			return nil, err
		}
		var result value.Value
		keep := func(_ context.Context, args []value.Value, _ *value.Map) (value.Value, error) {
			result = args[0]
			return value.None{}, nil
		}
		variables := value.NewMap().Set("value", args[0]).Set("args", value.NewList(args[1:]...)).
			Set("keywords", keywords).Set("keep", jinja.Func(keep))
		_, err = new(jinja.Environment).Render(ctx, template, variables)
		if fault, failed := errors.AsType[*jinja.Error](err); failed {
			err = fault.Cause
		}
		return result, err
	}
}

// Call binds a template's arguments to a filter or a function, and runs it. Lists and maps are
// passed as they are, so that it can change them in place. A tuple arrives as a list.
func Call[H any](
	ctx context.Context, f *function.Function[H], host H, args []value.Value, keywords *value.Map,
) (value.Value, error) {
	positional, named := make([]value.Value, len(args)), value.NewMap()
	var err error
	for i, arg := range args {
		if positional[i], err = plain(ctx, arg, i < len(f.Params) && f.Params[i].Name == "default"); err != nil {
			return nil, err
		}
	}
	for name, arg := range keywords.All() {
		if arg, err = plain(ctx, arg, name == value.Text("default")); err != nil {
			return nil, err
		}
		named.Put(name, arg)
	}
	bound, err := f.BindValues(positional, named)
	if err != nil {
		return nil, err
	}
	result, err := f.Run(ctx, host, bound)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	return result, nil
}

// plain turns tuples and other Jinja types into plain values. It leaves the argument "default" alone,
// which may never be used, and so is allowed to be undefined.
func plain(ctx context.Context, arg value.Value, isDefault bool) (value.Value, error) {
	if isDefault || jinja.IsPlain(arg) {
		return arg, nil
	}
	return jinja.PlainContext(ctx, arg)
}
