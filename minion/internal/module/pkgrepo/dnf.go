package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/system/repos"
)

// setting is a key of a repository. An empty text means that the key must be absent.
type setting struct {
	key, text string
	// isSwitch lets yes stand for 1, and so on.
	isSwitch bool
}

func (p *planner) dnfManaged(ctx context.Context, args *managedArgs) error {
	if !repos.IsRepoID(args.Name) {
		return fmt.Errorf("%.80q is not a repository's id, which has letters, digits and -_.:; "+
			"a description goes in humanname", shown(args.Name))
	}
	args.warnIgnored(p.host, "is only for apt, and is ignored")
	settings, err := args.settings()
	if err != nil {
		return err
	}
	repo, err := p.dnf.Find(ctx, args.Name, args.BaseDir)
	if err != nil {
		return err
	}
	changes := value.NewMap()
	for _, wanted := range settings {
		if current := repo.Get(wanted.key); !wanted.isMetBy(current, repo.Exists) {
			repo.Set(wanted.key, wanted.text)
			changes.Set(wanted.key, oldAndNew(shownSetting(wanted.key, current), shownSetting(wanted.key, wanted.text)))
		}
	}
	if added := repo.AddComments(args.comments()); len(added) > 0 {
		changes.Set("comments", oldAndNew(value.None{}, value.TextList(added)))
	}
	switch {
	case repo.Get("baseurl")+repo.Get("mirrorlist")+repo.Get("metalink") == "":
		return fmt.Errorf("the repository %s would have no address; give baseurl, mirrorlist or metalink", args.Name)
	case !repo.Exists:
		p.add(repoChange(args.Name), repo.Save)
	case changes.Len() > 0:
		p.add(changes, repo.Save)
	}
	return nil
}

func (a *managedArgs) settings() ([]setting, error) {
	given := value.NewMap().Set("name", value.TextOrBytes(cmp.Or(a.HumanName, a.Name)))
	given.Set("enabled", value.Bool(a.enabled()))
	merge(given, a.Settings)
	var settings []setting
	texts := map[string]string{}
	for key, item := range given.All() {
		wanted, err := newSetting(value.Str(key), item)
		if err != nil {
			return nil, err
		}
		settings, texts[wanted.key] = append(settings, wanted), wanted.text
	}
	switch {
	case texts["baseurl"] != "" && texts["mirrorlist"] != "":
		return nil, errors.New("give baseurl or mirrorlist, not both")
	case texts["baseurl"] != "":
		settings = append(settings, setting{key: "mirrorlist"})
	case texts["mirrorlist"] != "":
		settings = append(settings, setting{key: "baseurl"})
	}
	return settings, nil
}

func newSetting(key string, given value.Value) (setting, error) {
	if !repos.IsSettingKey(key) {
		return setting{}, fmt.Errorf("%.80q is not a setting of a repository, which has letters, digits and -_", key)
	}
	if on, isSwitch := given.(value.Bool); isSwitch && bool(on) {
		return setting{key, "1", true}, nil
	} else if isSwitch {
		return setting{key, "0", true}, nil
	}
	items := []value.Value{given}
	if list, isList := given.(*value.List); isList {
		items = list.Items
	} else if given == (value.None{}) {
		items = nil
	}
	var lines []string
	for _, item := range items {
		if !value.IsScalar(item) {
			return setting{}, fmt.Errorf("%s must be a value or a list of them, not %s", key, item.TypeName())
		}
		lines = append(lines, value.Str(item))
	}
	return setting{key: key, text: repos.SettingText(strings.Join(lines, "\n"))}, nil
}

func (s setting) isMetBy(current string, repoExists bool) bool {
	switch word := strings.ToLower(current); {
	case !s.isSwitch:
		return current == s.text
	case s.text == "0":
		return slices.Contains([]string{"0", "no", "false", "off"}, word)
	default:
		return slices.Contains([]string{"1", "yes", "true", "on"}, word) ||
			(word == "" && s.key == "enabled" && repoExists)
	}
}

func shownSetting(key, text string) value.Value {
	switch {
	case text == "":
		return value.None{}
	case strings.Contains(key, "password"):
		return value.Text("<redacted>")
	default:
		return shown(text)
	}
}

func (p *planner) dnfAbsent(ctx context.Context, args *absentArgs) error {
	if args.KeyID.Given {
		return errors.New("keyid is only for apt; remove rpm's key with cmd.run")
	}
	if !repos.IsRepoID(args.Name) {
		p.host.Warn("name is no repository's id, so nothing was looked for")
		return nil
	}
	repo, err := p.dnf.Find(ctx, args.Name, args.BaseDir)
	if repo.Exists {
		p.add(repoChange(args.Name), repo.Delete)
	}
	return err
}
