package api

import (
	"context"
	"slices"
)

// StreamTargets is Stream for the targets of a job. It puts a large return
// value together from its parts, so each sees whole answers only.
func StreamTargets(
	ctx context.Context, c *Client, path string, each func(update *Update, caughtUp bool) (more bool, err error),
) error {
	var parts [][]byte
	return Stream(ctx, c, path, func(update *Update, caughtUp bool) (bool, error) {
		switch {
		case update.Part != nil:
			parts = append(parts, update.Part)
			return true, nil
		case update.Target != nil && parts != nil:
			update.Target.Exact, parts = slices.Concat(parts...), nil
		}
		return each(update, caughtUp)
	})
}
