package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"brine/internal/value"
)

func (r *request) aptManaged(ctx context.Context) error {
	if ppa := r.ppa(); ppa != "" {
		return r.ppaManaged(ctx, ppa)
	}
	// The keywords are for dnf.
	closed := r.spec
	closed.Keywords = nil
	_, findings := closed.Sift(r.call.Keywords(), nil)
	for _, finding := range findings {
		r.warn("with apt, %s", finding.Text)
	}
	wanted, err := r.wantedEntry()
	if err != nil {
		return err
	}
	file := r.call.Text("file")
	switch {
	case file == "" && r.call.Bool("clean_file"):
		return errors.New("clean_file needs file, to say which one to empty")
	case file != "" && (!path.IsAbs(file) || path.Ext(file) != ".list"):
		return fmt.Errorf("file must be an absolute path that ends in .list, or apt will not read it; %.80q is not", file)
	}
	lists, err := r.readLists(ctx, cmp.Or(file, mainList))
	if err != nil {
		return err
	}
	changes := r.place(lists, wanted)
	// The key goes first, so that an entry is never left without it.
	if err := r.keepKey(ctx, wanted, changes.Len() > 0 || r.keyHasMoved()); err != nil {
		return err
	}
	if err := r.noteKeySource(); err != nil {
		return err
	}
	if err := r.saveLists(ctx, lists); err != nil {
		return err
	}
	for key, item := range changes.All() {
		r.changes.Put(key, item)
	}
	return nil
}

// wantedEntry returns the entry in name, as the other arguments change it.
func (r *request) wantedEntry() (entry, error) {
	wanted, ok := parseEntry(r.call.Name)
	if !ok || strings.Contains(strings.TrimSpace(r.call.Name), "\n") {
		return wanted, errors.New("name must be one entry, such as: deb [signed-by=/etc/apt/keyrings/example.gpg] https://example.com/debian bookworm main")
	}
	enabled, err := r.enabled()
	if err != nil {
		return wanted, err
	}
	dist, signedBy, comps, architectures := r.call.Text("dist"), r.call.Text("signedby"), strings.Fields(strings.Join(r.call.Texts("comps"), " ")), r.call.Texts("architectures")
	if strings.ContainsFunc(strings.Join(slices.Concat(comps, architectures, []string{dist, signedBy}), ""), func(char rune) bool { return char <= ' ' || strings.ContainsRune("#[]", char) }) {
		return wanted, errors.New("dist, comps, architectures and signedby must be words without spaces, # or brackets")
	}
	wanted.disabled, wanted.dist = wanted.disabled || !enabled, cmp.Or(dist, wanted.dist)
	if len(comps) > 0 {
		wanted.comps = comps
	}
	if len(architectures) > 0 {
		wanted.setOption("arch", strings.Join(architectures, ","))
	}
	if signedBy != "" {
		wanted.setOption("signed-by", signedBy)
	}
	if r.call.Has("comments") {
		wanted.comment = strings.Join(r.comments(), " ")
	}
	if isFlat := strings.HasSuffix(wanted.dist, "/"); isFlat != (len(wanted.comps) == 0) {
		return wanted, errors.New("an entry has components, such as main, or else a suite that ends in /; apt would refuse this one")
	}
	return wanted, nil
}

// comments returns one line for each, without its mark.
func (r *request) comments() []string {
	var lines []string
	for _, item := range items(r.call.Value("comments")) {
		for _, line := range strings.FieldsFunc(value.Str(item), unicode.IsControl) {
			if line = strings.TrimSpace(strings.TrimLeft(line, "# ")); line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// place edits the lists in memory so that they have the entry, and returns the changes. The first list is for a new entry.
func (r *request) place(lists []*sourceList, wanted entry) *value.Map {
	changes, home := value.NewMap(), lists[0]
	found := overlapping(lists, wanted)
	active := slices.DeleteFunc(slices.Clone(found), func(p placed) bool { return p.disabled })
	isWanted := func(p placed) bool {
		return p.canonical() == wanted.canonical() && (wanted.comment == "" || p.comment == wanted.comment)
	}
	if slices.ContainsFunc(found, isWanted) && (!wanted.disabled || len(active) == 0) {
		return changes
	}
	if r.call.Bool("clean_file") {
		home.Lines = nil
		active = slices.DeleteFunc(active, func(p placed) bool { return p.list == home })
	}
	// An entry is edited where it stands, unless that is not the file that the state names.
	editable := lists
	if r.call.Text("file") != "" {
		editable = lists[:1]
	}
	// To disable some of a line's components must not take the others along.
	candidates := slices.DeleteFunc(overlapping(editable, wanted), func(p placed) bool {
		_, hasMore := p.less(wanted)
		return hasMore && wanted.disabled && !p.disabled
	})
	if len(candidates) > 0 {
		old := candidates[max(0, slices.IndexFunc(candidates, func(p placed) bool { return !p.disabled }))]
		wanted.comment = cmp.Or(wanted.comment, old.comment)
		old.list.Lines[old.at], old.list.changed = wanted.String(), true
		old.changesTo(wanted, changes)
		active = slices.DeleteFunc(active, func(p placed) bool { return p.list == old.list && p.at == old.at })
	} else {
		home.Lines, home.changed = append(home.Lines, wanted.String()), true
		if len(found) > 0 {
			found[0].changesTo(wanted, changes)
		} else {
			changes.Set("repo", shown(r.call.Name))
		}
	}
	// apt refuses to work while two entries for one index disagree.
	withdraw(active, wanted)
	return changes
}

func (r *request) aptAbsent(ctx context.Context) error {
	ids, err := r.keyIDs()
	if err != nil {
		return err
	}
	if ppa := r.ppa(); ppa != "" {
		err = r.keepPPA(ctx, ppa, false)
	} else {
		err = r.removeEntry(ctx)
	}
	// As in Salt, the key goes only with the repository, since another may need it later.
	if err != nil || r.changes.Len() == 0 {
		return err
	}
	return r.distrust(ctx, ids)
}

func (r *request) removeEntry(ctx context.Context) error {
	lists, err := r.readLists(ctx, mainList)
	if err != nil {
		return err
	}
	doomed, ok := parseEntry(r.call.Name)
	if !ok {
		return r.checkUnmentioned(lists)
	}
	found := overlapping(lists, doomed)
	withdraw(found, doomed)
	if err := r.saveLists(ctx, lists); err != nil || len(found) == 0 {
		return err
	}
	r.changes.Set("repo", shown(r.call.Name))
	return nil
}

// checkUnmentioned serves a name that is no entry, as formulas give dnf's id on every system.
// It fails if the name seems to mean an entry that is in use, which would stay.
func (r *request) checkUnmentioned(lists []*sourceList) error {
	const form = "name is no entry of the form deb URL SUITE COMPONENT"
	for _, list := range lists {
		isNamed := list.Path == r.call.Name || strings.TrimSuffix(path.Base(list.Path), ".list") == r.call.Name
		for at, line := range list.Lines {
			if e, ok := parseEntry(line); ok && !e.disabled && (isNamed || strings.Contains(line, r.call.Name)) {
				return fmt.Errorf("%s, so line %d of %s would stay; give that line as name", form, at+1, list.Path)
			}
		}
	}
	r.warn("%s, and no entry mentions it", form)
	return nil
}
