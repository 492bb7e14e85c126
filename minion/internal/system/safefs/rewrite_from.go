package safefs

import (
	"context"
	"io"
)

// RewriteFrom is Rewrite for content of any size. It may call fill twice.
func RewriteFrom(ctx context.Context, path string, fill func(io.Writer) error) error {
	return rewrite(ctx, path, fill)
}
