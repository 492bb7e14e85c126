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
func (r requirement) location() *url.URL {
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

// is compares all but credentials and digests, which pip does not keep in the URL.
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

// findMoved notes the packages that are installed, but not from the URL that the state gives.
func (o *order) findMoved(ctx context.Context, have inventory) {
	o.moved = nil
	suspects := slices.DeleteFunc(slices.Clone(o.packages), func(r requirement) bool {
		_, installed := have[r.name]
		return !installed || r.location() == nil
	})
	if len(suspects) == 0 {
		return
	}
	var report struct {
		Installed []struct {
			Metadata distribution `json:"metadata"`
			Origin   origin       `json:"direct_url"`
		} `json:"installed"`
	}
	// pip has had inspect since 22.2. With an older one there is only the name to go by.
	output, err := o.Output(ctx, append([]string{"inspect"}, o.path()...)...)
	if err != nil || json.NewDecoder(strings.NewReader(output)).Decode(&report) != nil {
		return
	}
	for _, item := range report.Installed {
		for _, r := range suspects {
			if r.name == canonical(item.Metadata.Name) && !item.Origin.is(r.location()) {
				o.moved = append(o.moved, r.text)
			}
		}
	}
}

// replaceMoved follows an install, in which pip keeps a package if the new URL has the same version.
func (o *order) replaceMoved(ctx context.Context) error {
	if len(o.moved) == 0 {
		return nil
	}
	have, err := o.list(ctx)
	if err != nil {
		return err
	}
	if o.findMoved(ctx, have); len(o.moved) == 0 {
		return nil
	}
	forced := []string{"--upgrade", "--force-reinstall", "--no-deps", "--"}
	_, err = o.Output(ctx, slices.Concat([]string{"install"}, flags(o.call, o.options), o.extra, forced, o.moved)...)
	return err
}
