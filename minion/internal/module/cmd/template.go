package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/safefs"
)

// maxTemplateSize bounds a script that is rendered, as it is read into memory.
const maxTemplateSize = 16 << 20

func templateOptions() []function.Param {
	return []function.Param{
		{Name: "template", Help: "jinja, to render the command or the script first."},
		{Name: "saltenv", Help: "The environment of a salt:// script, and of what a template imports."},
	}
}

func variableOptions() []function.Param {
	return []function.Param{
		{Name: "defaults", Type: function.Map, Help: "Variables for the template."},
		{Name: "context", Type: function.Map, Help: "Variables that win over defaults."},
	}
}

// inEnvironment gives env to a salt:// URL that names none.
func inEnvironment(source, env string) string {
	if env == "" || !strings.HasPrefix(source, "salt://") || strings.Contains(source, "?saltenv=") {
		return source
	}
	return source + "?saltenv=" + env
}

func (m module) render(ctx context.Context, call *registry.Call, name string, source []byte, variables *value.Map) (string, error) {
	if call.Text("template") != "jinja" {
		return "", errors.New("template must be jinja, the one language that Brine renders")
	}
	return m.Render(ctx, call, render.File{Env: call.Text("saltenv"), Path: name}, source, variables)
}

// renderScript returns the path of a private file, which the caller removes.
func (m module) renderScript(ctx context.Context, call *registry.Call, script Script) (string, error) {
	source, err := safefs.Read(ctx, script.Path, maxTemplateSize)
	if err != nil {
		return "", fmt.Errorf("cannot read the script: %w", err)
	}
	variables := call.Map("defaults")
	for key, item := range call.Map("context").All() {
		variables.Put(key, item)
	}
	// Any other URL may hold a password.
	name := "<script>"
	if served, isServed := strings.CutPrefix(script.Source, "salt://"); isServed {
		name, _, _ = strings.Cut(served, "?")
	}
	text, err := m.render(ctx, call, name, []byte(source), variables)
	if err != nil {
		return "", err
	}
	rendered, err := os.CreateTemp(m.TempDir, "brine-template-*")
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
