package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/system/repos"
)

func (p *planner) aptManaged(ctx context.Context, args *managedArgs) error {
	if ppa := p.ppa(&args.commonArgs); ppa != "" {
		if !args.enabled() {
			return errors.New("a PPA cannot be kept disabled; use pkgrepo.absent, or write its entry out in name")
		}
		args.warnIgnored(p.host, "is ignored for a PPA, whose entry and key add-apt-repository writes")
		return p.planPPA(ctx, ppa, true)
	}
	p.warnOfSettings(args.Settings)
	wanted, err := args.entry()
	if err != nil {
		return err
	}
	file, clean := args.File.Value, args.CleanFile.Value
	switch {
	case file == "" && clean:
		return errors.New("clean_file needs file, to say which one to empty")
	case file != "" && (!path.IsAbs(file) || path.Ext(file) != ".list"):
		return fmt.Errorf("file must be an absolute path that ends in .list, or apt will not read it; %.80q is not",
			file)
	}
	lists, err := p.apt.ReadLists(ctx, file)
	if err != nil {
		return err
	}
	edit, record := lists.Put(wanted, clean), readKeyRecord(p.host, args)
	// The key goes first, so that an entry is never left without it.
	if err := p.planKey(ctx, &args.aptArgs, wanted, edit != nil || record.urlChanged()); err != nil {
		return err
	}
	if record.stored != record.current {
		p.add(nil, record.save)
	}
	switch {
	case edit == nil:
	case edit.Old == nil:
		p.add(repoChange(args.Name), lists.Save)
	default:
		p.add(entryChanges(*edit.Old, edit.New), lists.Save)
	}
	return nil
}

// warnOfSettings reports dnf's settings as unknown arguments, since one may be a misspelt argument of apt.
func (p *planner) warnOfSettings(settings *value.Map) {
	if settings.Len() == 0 {
		return
	}
	spec := function.Declare[*managedArgs](function.Spec{Name: managedName})
	spec.Options, spec.Keywords = spec.Params, nil
	_, findings := spec.Sift(settings, nil)
	for _, finding := range findings {
		p.host.Warn("with apt, " + finding.Text)
	}
}

// entry returns the entry in name, as the other arguments change it.
func (a *managedArgs) entry() (repos.Entry, error) {
	entry, ok := repos.ParseEntry(a.Name)
	if !ok || strings.Contains(strings.TrimSpace(a.Name), "\n") {
		return entry, errors.New("name must be one entry, such as: " +
			"deb [signed-by=/etc/apt/keyrings/example.gpg] https://example.com/debian bookworm main")
	}
	comps := strings.Fields(strings.Join(a.Comps.Value, " "))
	words := strings.Join(slices.Concat(comps, a.Architectures.Value, []string{a.Dist.Value, a.SignedBy.Value}), "")
	if strings.ContainsFunc(words, func(char rune) bool { return char <= ' ' || strings.ContainsRune("#[]", char) }) {
		return entry, errors.New("dist, comps, architectures and signedby must be words without spaces, # or brackets")
	}
	entry.Disabled, entry.Dist = entry.Disabled || !a.enabled(), cmp.Or(a.Dist.Value, entry.Dist)
	if len(comps) > 0 {
		entry.Comps = comps
	}
	if len(a.Architectures.Value) > 0 {
		entry.SetOption("arch", strings.Join(a.Architectures.Value, ","))
	}
	if a.SignedBy.Value != "" {
		entry.SetOption("signed-by", a.SignedBy.Value)
	}
	if a.Comments.Given {
		entry.Comment = strings.Join(a.comments(), " ")
	}
	if isFlat := strings.HasSuffix(entry.Dist, "/"); isFlat != (len(entry.Comps) == 0) {
		return entry, errors.New("an entry has components, such as main, or else a suite that ends in /; " +
			"apt would refuse this one")
	}
	return entry, nil
}

// entryChanges returns the fields that differ, under Salt's names for them.
func entryChanges(old, next repos.Entry) *value.Map {
	fields := func(e repos.Entry) *value.Map {
		return value.NewMap().Set("comps", value.TextList(e.Comps)).Set("disabled", value.Bool(e.Disabled)).
			Set("dist", value.TextOrBytes(e.Dist)).Set("architectures", value.TextList(e.Architectures())).
			Set("signedby", value.TextOrBytes(e.Option("signed-by")))
	}
	changes, before := value.NewMap(), fields(old)
	for key, item := range fields(next).All() {
		if was, _ := before.Lookup(key); !value.Equal(was, item) {
			changes.Put(key, oldAndNew(was, item))
		}
	}
	return changes.Set("line", oldAndNew(shown(old.String()), shown(next.String())))
}

func (p *planner) aptAbsent(ctx context.Context, args *absentArgs) error {
	ids, err := parseKeyIDs(args.KeyID.Value)
	if err != nil {
		return err
	}
	if ppa := p.ppa(&args.commonArgs); ppa != "" {
		err = p.planPPA(ctx, ppa, false)
	} else {
		err = p.planRemoval(ctx, args.Name)
	}
	// As in Salt, the key is removed only together with the repository, since another may need it later.
	if err != nil || len(p.steps) == 0 || len(ids) == 0 {
		return err
	}
	return p.planDistrust(ctx, ids)
}

func (p *planner) planRemoval(ctx context.Context, name string) error {
	lists, err := p.apt.ReadLists(ctx, "")
	if err != nil {
		return err
	}
	if entry, ok := repos.ParseEntry(name); ok {
		if lists.Remove(entry) {
			p.add(repoChange(name), lists.Save)
		}
		return nil
	}
	// Formulas give dnf's id on every system. That is an error only if it seems to mean an entry that is in use.
	const form = "name is no entry of the form deb URL SUITE COMPONENT"
	if file, line := lists.Mention(name); line > 0 {
		return fmt.Errorf("%s, so line %d of %s would stay; give that line as name", form, line, file)
	}
	p.host.Warn(form + ", and no entry mentions it")
	return nil
}

// ppa returns OWNER/ARCHIVE, or "". As in Salt, other systems than Ubuntu ignore the argument ppa and use name.
func (p *planner) ppa(args *commonArgs) string {
	if ppa, found := strings.CutPrefix(args.Name, "ppa:"); found && !args.PPA.Given {
		return ppa
	}
	if name, _ := p.host.Scope.Grains.Get("os"); name == value.Text("Ubuntu") || name == value.Text("Mint") {
		return strings.TrimPrefix(args.PPA.Value, "ppa:")
	}
	return ""
}

func (p *planner) planPPA(ctx context.Context, ppa string, wanted bool) error {
	if present, err := p.apt.HasPPA(ctx, ppa); err != nil || present == wanted {
		return err
	}
	p.add(repoChange("ppa:"+ppa), func(ctx context.Context) error {
		return p.apt.SetPPA(ctx, p.host.Tree, p.host.Live, ppa, wanted)
	})
	return nil
}
