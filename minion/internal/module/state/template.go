package state

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"brine/internal/language/render"
	"brine/internal/language/sls"
	"brine/minion/internal/system/safefs"
)

// maxTemplateSize is that of an SLS on the file server.
const maxTemplateSize = 16 << 20

func planTemplateFile(ctx context.Context, s *session) ([]*sls.Chunk, []sls.Finding, error) {
	path := strings.TrimSuffix(s.Text("tem"), ".sls") + ".sls"
	if !filepath.IsAbs(path) {
		return nil, nil, errors.New("tem must be an absolute path on the minion; state.apply runs the SLS files of file_roots")
	}
	text, err := safefs.Read(ctx, path, maxTemplateSize)
	if err != nil {
		return nil, nil, err
	}
	return planSource(ctx, s, filepath.ToSlash(path), text)
}

func planTemplateText(ctx context.Context, s *session) ([]*sls.Chunk, []sls.Finding, error) {
	return planSource(ctx, s, "<string>", s.Text("tem"))
}

func planSource(ctx context.Context, s *session, name, text string) ([]*sls.Chunk, []sls.Finding, error) {
	document, err := s.scope.DocumentOf(ctx, render.File{Env: s.scope.Env, Path: name, SLS: name}, []byte(text), nil)
	if err != nil {
		return nil, nil, err
	}
	tree := sls.LoadDocument(ctx, s.scope, document)
	chunks := tree.Compile()
	return chunks, tree.Findings, nil
}
