package pip

import (
	"context"
	"slices"
	"strings"
)

// Request is what pip should install. Call Use, and then Inspect, before the methods that compare or install.
type Request struct {
	*Pip
	Packages []Requirement
	// Files are requirements files, and Editable the projects to install with --editable.
	Files, Editable []string
	General         General
	Index           Index
	Build           Build
	Reuse           Reuse
	// ExtraArgs are passed to pip install as they are.
	ExtraArgs []string

	have Inventory
	// moved has the texts of the requirements whose packages were installed from another URL.
	moved []string
}

// Use sets the pip that serves the request, and gives it the request's proxy, indexes and target.
func (q *Request) Use(p *Pip) {
	p.target, p.Env = q.Build.Target, slices.Concat(p.Env, q.General.variables(), q.Index.variables())
	q.Pip = p
}

// IsEmpty reports whether the request names nothing to install.
func (q *Request) IsEmpty() bool { return len(q.Packages) == 0 && !q.hasIndirect() }

// hasIndirect reports whether the request has files or projects, whose packages only pip can work out.
func (q *Request) hasIndirect() bool { return len(q.Files)+len(q.Editable) > 0 }

func (q *Request) reinstalls() bool { return q.Build.ForceReinstall || q.Reuse.IgnoreInstalled }

// Inspect finds out what is installed. It changes nothing on the host.
func (q *Request) Inspect(ctx context.Context) (err error) {
	if q.have, err = q.List(ctx); err != nil {
		return err
	}
	q.findMoved(ctx, q.have)
	return nil
}

// isMet reports whether a requirement's package is installed in a version that it allows, and may stay.
func (q *Request) isMet(r Requirement) bool {
	installed, found := q.have[r.name]
	return found && !q.reinstalls() && r.allows(installed.Version) && !slices.Contains(q.moved, r.text)
}

// due returns the packages to give to pip. For an upgrade that is all of them, since pip asks the index itself.
func (q *Request) due() []Requirement {
	return slices.DeleteFunc(slices.Clone(q.Packages), func(r Requirement) bool {
		return !q.Reuse.Upgrade && q.isMet(r)
	})
}

// NeedsPip reports whether pip install has to run. It may then still find nothing to do.
func (q *Request) NeedsPip() bool { return len(q.due()) > 0 || q.hasIndirect() }

// Forecast names what pip would or might install. It reads the requirements files, and asks the index about upgrades.
func (q *Request) Forecast(ctx context.Context) (names []string) {
	mayChange := func(r Requirement) bool {
		return !q.isMet(r) || q.Reuse.Upgrade && (r.direct || q.hasNewer(ctx, r))
	}
	for _, r := range q.Packages {
		if mayChange(r) {
			names = append(names, r.text)
		}
	}
	for _, file := range q.Files {
		// A file that cannot be read may come from an earlier state.
		text, err := q.readRequirements(ctx, file)
		listed, plain := parseRequirementsFile(string(text))
		if err != nil || !plain || slices.ContainsFunc(listed, mayChange) {
			names = append(names, "what "+file+" lists")
		}
	}
	return append(names, q.Editable...)
}

// hasNewer asks the index for a newer version that the requirement allows. If it does not answer, there may be one.
func (q *Request) hasNewer(ctx context.Context, r Requirement) bool {
	// Without Log, since asking must not write a file.
	options := slices.Concat(q.Index.flags(), General{Timeout: q.General.Timeout}.flags())
	args := slices.Concat([]string{"index", "versions", "--no-cache-dir"}, options, []string{"--", r.name})
	output, err := q.Output(ctx, args...)
	_, offered, found := strings.Cut(output, "Available versions:")
	if err != nil || !found {
		return true
	}
	offered, _, _ = strings.Cut(offered, "\n")
	return slices.ContainsFunc(strings.Fields(strings.ReplaceAll(offered, ",", " ")), func(version string) bool {
		have, _ := parseVersion(q.have[r.name].Version)
		other, _ := parseVersion(version)
		return r.allows(version) && other.compare(have) > 0
	})
}
