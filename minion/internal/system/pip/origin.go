package pip

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// origin is where a package came from, as pip records it in direct_url.json. It is empty for one from an index.
type origin struct {
	URL     string `json:"url"`
	Folder  string `json:"subdirectory"`
	Control struct {
		Revision string `json:"requested_revision"`
	} `json:"vcs_info"`
}

// location returns the requirement's URL, or nil if it has none.
func (r Requirement) location() *url.URL {
	text := r.text
	if _, rest := cutName(text); strings.HasPrefix(rest, "@") {
		text = strings.TrimSpace(rest[1:])
	}
	text, _, _ = strings.Cut(text, " ") // A marker may follow.
	location, err := url.Parse(strings.TrimSuffix(text, ";"))
	if err != nil || !strings.Contains(text, "://") {
		return nil
	}
	return location
}

// is reports whether the package came from a URL. It ignores credentials and digests, which pip does not record.
func (o origin) is(wanted *url.URL) bool {
	path, revision := wanted.Path, ""
	isRepository := strings.Contains(wanted.Scheme, "+") || wanted.Scheme == "git"
	if at := strings.LastIndexByte(path, '@'); at >= 0 && isRepository {
		path, revision = path[:at], path[at+1:]
	}
	options, _ := url.ParseQuery(wanted.Fragment) // What is not an option names no folder.
	had, err := url.Parse(o.URL)
	return err == nil && o.URL != "" && strings.EqualFold(had.Host, wanted.Host) && had.Path == path &&
		had.RawQuery == wanted.RawQuery && o.Control.Revision == revision && o.Folder == options.Get("subdirectory")
}

// findMoved notes the packages that are installed, but not from the URL that the request gives.
func (q *Request) findMoved(ctx context.Context, have Inventory) {
	q.moved = nil
	suspects := slices.DeleteFunc(slices.Clone(q.Packages), func(r Requirement) bool {
		_, installed := have[r.name]
		return !installed || r.location() == nil
	})
	if len(suspects) == 0 {
		return
	}
	var report struct {
		Installed []struct {
			Metadata Package `json:"metadata"`
			Origin   origin  `json:"direct_url"`
		} `json:"installed"`
	}
	// pip has had inspect since 22.2. With an older one, a package counts as installed whatever its origin.
	output, err := q.Output(ctx, append([]string{"inspect"}, q.path()...)...)
	if err != nil || json.NewDecoder(strings.NewReader(output)).Decode(&report) != nil {
		return
	}
	for _, item := range report.Installed {
		for _, r := range suspects {
			if r.name == canonical(item.Metadata.Name) && !item.Origin.is(r.location()) {
				q.moved = append(q.moved, r.text)
			}
		}
	}
}

// replaceMoved forces a reinstall of the packages that still have the wrong origin after an install.
// By itself, pip keeps a package if the new URL has the same version.
func (q *Request) replaceMoved(ctx context.Context) error {
	if len(q.moved) == 0 {
		return nil
	}
	have, err := q.List(ctx)
	if err != nil {
		return err
	}
	if q.findMoved(ctx, have); len(q.moved) == 0 {
		return nil
	}
	forced := []string{"--upgrade", "--force-reinstall", "--no-deps", "--"}
	_, err = q.Output(ctx, slices.Concat(q.installArgs(), forced, q.moved)...)
	return err
}
