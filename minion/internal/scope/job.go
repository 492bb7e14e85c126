package scope

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/module"
)

// Jobs returns template functions as functions that a job can run. Each call gets a scope of its own.
func (o *Opener) Jobs(functions render.Functions) module.Functions {
	jobs := make(module.Functions, len(functions))
	for i := range functions {
		shared := &functions[i]
		jobs[i].Spec = shared.Spec
		jobs[i].Run = func(ctx context.Context, call *module.Call, args function.Args) (value.Value, error) {
			return o.runJob(ctx, call, shared, args)
		}
	}
	return jobs
}

func (o *Opener) runJob(
	ctx context.Context, call *module.Call, shared *render.Function, args function.Args,
) (value.Value, error) {
	if shared.Is(function.OnlyGrains) {
		// Opening a scope would copy all the grains and the settings. It is enough to copy the result.
		result, err := shared.Run(ctx, &render.Scope{Grains: o.Grains()}, args)
		return value.Clone(result), err
	}
	opened, sources, err := o.Open(ctx, call, Request{NoPillar: !shared.Is(function.UsesPillar)})
	if err != nil {
		return nil, err
	}
	defer sources.Close()
	opened.Job = &render.Job{
		ReadFile: o.readFile,
		RenderPillar: func(ctx context.Context, saltEnv, pillarEnv string, override *value.Map) (*value.Map, error) {
			return o.FreshPillar(ctx, call, Request{Env: saltEnv, PillarEnv: pillarEnv, Pillar: override})
		},
	}
	return shared.Run(ctx, opened, args)
}

// readFile returns the content of a salt:// URL or of a local file, up to max_output_size.
func (o *Opener) readFile(ctx context.Context, source, env string) (string, error) {
	path := strings.TrimPrefix(source, "file://")
	if !filepath.IsAbs(path) {
		url, err := fileclient.ParseURL(source, env)
		if err != nil {
			return "", err
		}
		if path, err = o.Files().Cache(ctx, url.File()); err != nil {
			return "", err
		}
	}
	// Opening a device may have effects, and opening a FIFO would block.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file: name one file", path)
	}
	from, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer from.Close()
	defer context.AfterFunc(ctx, func() { _ = from.Close() })()
	limit := o.Config().MaxOutputSize
	data, err := io.ReadAll(io.LimitReader(from, limit+1))
	if int64(len(data)) > limit {
		return "", fmt.Errorf("the file is larger than max_output_size, %d bytes: use cp.get_file", limit)
	}
	return string(data), err
}
