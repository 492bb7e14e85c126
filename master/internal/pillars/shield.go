package pillars

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/config"
	"brine/proto"
)

// FileServer answers one request for files.
type FileServer func(ctx context.Context, request proto.Message) (proto.Message, error)

// Shield returns a server that has nothing of the folders of pillar_roots that lie in file_roots.
func (s *Service) Shield(files FileServer) FileServer {
	return func(ctx context.Context, request proto.Message) (proto.Message, error) {
		overlaps := s.config().Overlaps
		if len(overlaps) == 0 {
			return files(ctx, request)
		}
		var env, path string
		switch request := request.(type) {
		case *proto.FileList:
			return listVisible(ctx, files, *request, overlaps)
		case *proto.FileStat:
			env, path = request.Env, request.Path
		case *proto.FileRead:
			env, path = request.Env, request.Path
		default:
			return files(ctx, request)
		}
		if hides(overlaps, env, path) {
			return nil, proto.Refuse(proto.CodeNotFound, fmt.Sprintf("salt://%.500s is not served, since its folder is in pillar_roots too", path))
		}
		return files(ctx, request)
	}
}

// hides takes no notice of case, as some file systems do not.
func hides(overlaps []config.Overlap, env, path string) bool {
	return slices.ContainsFunc(overlaps, func(overlap config.Overlap) bool {
		return overlap.Env == env && strings.HasPrefix(strings.ToLower(path), strings.ToLower(overlap.Prefix))
	})
}

func listVisible(ctx context.Context, files FileServer, request proto.FileList, overlaps []config.Overlap) (proto.Message, error) {
	for {
		reply, err := files(ctx, &request)
		page, ok := reply.(*proto.FilePage)
		if !ok || len(page.Entries) == 0 {
			return reply, err
		}
		request.After = page.Entries[len(page.Entries)-1].Path
		page.Entries = slices.DeleteFunc(page.Entries, func(entry proto.FileEntry) bool { return hides(overlaps, request.Env, entry.Path) })
		if len(page.Entries) > 0 || !page.More {
			return page, nil
		}
	}
}
