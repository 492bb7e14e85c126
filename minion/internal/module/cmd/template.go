package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

// maxTemplateSize bounds a script that is rendered, as it is read into memory.
const maxTemplateSize = 16 << 20

// inEnvironment gives env to a salt:// URL that names none.
func inEnvironment(source, env string) string {
	if env == "" || !strings.HasPrefix(source, "salt://") || strings.Contains(source, "?saltenv=") {
		return source
	}
	return source + "?saltenv=" + env
}

// renderScript returns the path of a private file, which the caller removes.
func (o Options) renderScript(ctx context.Context, call *module.Call, args *scriptArgs, path string) (string, error) {
	source, err := safefs.Read(ctx, path, maxTemplateSize)
	if err != nil {
		return "", fmt.Errorf("cannot read the script: %w", err)
	}
	// Any other URL may hold a password.
	name := "<script>"
	if served, isServed := strings.CutPrefix(string(args.Source), "salt://"); isServed {
		name, _, _ = strings.Cut(served, "?")
	}
	file := render.File{Env: args.Saltenv, Path: name}
	text, err := o.Render(ctx, call, file, []byte(source), args.addTo(value.NewMap()))
	if err != nil {
		return "", err
	}
	rendered, err := os.CreateTemp(o.TempDir, "brine-template-*")
	if err != nil {
		return "", fmt.Errorf("cannot copy the script: %w", err)
	}
	_, err = rendered.WriteString(text)
	if err = errors.Join(err, rendered.Close()); err != nil {
		os.Remove(rendered.Name())
		return "", fmt.Errorf("cannot copy the script: %w", err)
	}
	return rendered.Name(), nil
}
