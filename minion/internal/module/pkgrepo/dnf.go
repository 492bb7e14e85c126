package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

const repoFolder = "/etc/yum.repos.d"

// setting is a key of a repository. One without text must not be there.
type setting struct {
	key, text string
	// isSwitch lets yes stand for 1, and so on.
	isSwitch bool
}

func (r *request) dnfManaged(ctx context.Context) error {
	if !isRepoWord(r.call.Name, "-_.:") {
		return fmt.Errorf("%.80q is not a repository's id, which has letters, digits and -_.:; a description goes in humanname", shown(r.call.Name))
	}
	for _, option := range aptOptions() {
		if r.call.Has(option.Name) {
			r.warn("%s is only for apt, and is ignored", option.Name)
		}
	}
	settings, err := r.wantedSettings()
	if err != nil {
		return err
	}
	repo, exists, err := r.findRepo(ctx)
	if err != nil {
		return err
	}
	changes := value.NewMap()
	for _, wanted := range settings {
		if current := repo.get(wanted.key); !wanted.isMetBy(current, exists) {
			repo.set(wanted.key, wanted.text)
			changes.Set(wanted.key, oldAndNew(shownSetting(wanted.key, current), shownSetting(wanted.key, wanted.text)))
		}
	}
	if added := repo.comment(r.comments()); len(added) > 0 {
		changes.Set("comments", oldAndNew(value.None{}, value.TextList(added)))
	}
	if repo.get("baseurl")+repo.get("mirrorlist")+repo.get("metalink") == "" {
		return fmt.Errorf("the repository %s would have no address; give baseurl, mirrorlist or metalink", r.call.Name)
	}
	if changes.Len() > 0 && !r.call.Test {
		if err := repo.Save(ctx); err != nil {
			return err
		}
	}
	if r.changes = changes; !exists {
		r.changes = value.NewMap().Set("repo", value.Text(r.call.Name))
	}
	return nil
}

func isRepoWord(text, punctuation string) bool {
	const maxLength = 250 // With .repo, the longest name of a file.
	return text != "" && len(text) <= maxLength && text[0] != '.' && !strings.ContainsFunc(text, func(char rune) bool {
		return char > unicode.MaxASCII || (!unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune(punctuation, char))
	})
}

func (r *request) wantedSettings() ([]setting, error) {
	enabled, err := r.enabled()
	if err != nil {
		return nil, err
	}
	given := value.NewMap().Set("name", value.TextOrBytes(cmp.Or(r.call.Text("humanname"), r.call.Name))).Set("enabled", value.Bool(enabled))
	for key, item := range r.call.Keywords().All() {
		given.Put(key, item)
	}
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
	if !isRepoWord(key, "-_.") {
		return setting{}, fmt.Errorf("%.80q is not a setting of a repository, which has letters, digits and -_", key)
	}
	if on, isSwitch := given.(value.Bool); isSwitch && bool(on) {
		return setting{key, "1", true}, nil
	} else if isSwitch {
		return setting{key, "0", true}, nil
	}
	var lines []string
	for _, item := range items(given) {
		if !value.IsScalar(item) {
			return setting{}, fmt.Errorf("%s must be a value or a list of them, not %s", key, item.TypeName())
		}
		for _, line := range strings.FieldsFunc(value.Str(item), func(char rune) bool { return char == '\n' || char == '\r' }) {
			// In the file, only a value's first line can start like a comment.
			if line = strings.TrimSpace(line); line != "" && (len(lines) == 0 || !isRemark(line)) {
				lines = append(lines, line)
			}
		}
	}
	return setting{key: key, text: strings.Join(lines, "\n")}, nil
}

func (s setting) isMetBy(current string, repoExists bool) bool {
	switch word := strings.ToLower(current); {
	case !s.isSwitch:
		return current == s.text
	case s.text == "0":
		return slices.Contains([]string{"0", "no", "false", "off"}, word)
	default:
		return slices.Contains([]string{"1", "yes", "true", "on"}, word) || (word == "" && s.key == "enabled" && repoExists)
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

// findRepo returns a new, empty repository if no file has it.
func (r *request) findRepo(ctx context.Context) (repo section, exists bool, err error) {
	folders := r.call.Texts("basedir")
	if len(folders) == 0 {
		folders = []string{repoFolder}
	}
	for _, folder := range folders {
		if !path.IsAbs(folder) {
			return repo, false, fmt.Errorf("basedir must have absolute paths, not %.80q", folder)
		}
		paths, err := filesIn(r.root+folder, ".repo")
		if err != nil {
			return repo, false, err
		}
		for _, path := range paths {
			if repo.Config, err = safefs.ReadConfig(ctx, path); err != nil {
				return repo, false, err
			}
			if repo.header = slices.IndexFunc(repo.Lines, func(line string) bool { id, ok := headerOf(line); return ok && id == r.call.Name }); repo.header >= 0 {
				return repo, true, nil
			}
		}
	}
	if repo.Config, err = safefs.ReadConfig(ctx, r.root+path.Join(folders[0], r.call.Name+".repo")); err != nil {
		return repo, false, err
	}
	repo.header, repo.Lines = len(repo.Lines), append(repo.Lines, "["+r.call.Name+"]")
	return repo, false, nil
}

func (r *request) dnfAbsent(ctx context.Context) error {
	if r.call.Has("keyid") {
		return errors.New("keyid is only for apt; remove rpm's key with cmd.run")
	}
	if !isRepoWord(r.call.Name, "-_.:") {
		r.warn("name is no repository's id, so nothing was looked for")
		return nil
	}
	repo, exists, err := r.findRepo(ctx)
	if err != nil || !exists {
		return err
	}
	repo.Lines = slices.Delete(repo.Lines, repo.header, repo.end())
	switch {
	case r.call.Test:
	case slices.ContainsFunc(repo.Lines, isHeader):
		err = repo.Save(ctx)
	default:
		err = os.Remove(repo.Path)
	}
	if err == nil {
		r.changes.Set("repo", value.Text(r.call.Name))
	}
	return err
}
