package packages

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

type apk struct {
	frontend
}

func (apk) supports() []string { return []string{"skip_verify"} }

// key drops the tag of a repository, as in name@edge.
func (apk) key(name string) string {
	name, _, _ = strings.Cut(name, "@")
	return name
}

// compare has no epochs to ignore.
func (k apk) compare(ctx context.Context, a, b string, _ bool) (int, error) {
	return k.compareWithTool(ctx, a, b)
}

func (k apk) records(ctx context.Context) ([]record, error) {
	output, err := k.read(ctx, Options{}, "info", "-v")
	return parseAPKRecords(output), err
}

func (k apk) offers(ctx context.Context, names []string, options Options) (map[string]offer, error) {
	arguments := []string{"search", "--exact", "--all"}
	for _, name := range names {
		arguments = append(arguments, k.key(name))
	}
	output, err := k.read(ctx, options, arguments...)
	if err != nil {
		return nil, err
	}
	return offersOf(ctx, k, parseAPKRecords(output))
}

func (k apk) upgrades(ctx context.Context, options Options) (map[string]string, error) {
	output, err := k.read(ctx, options, "version", "-l", "<")
	return parseAPKUpgrades(output), err
}

func (k apk) refresh(ctx context.Context, options Options) (Refreshed, error) {
	return Refreshed{}, k.transact(ctx, options, "update", nil)
}

func (k apk) install(ctx context.Context, steps []step, options Options) error {
	var specs, again []string
	upgrade := false
	for _, step := range steps {
		spec := cmp.Or(step.File, step.Name)
		// apk stores the constraint permanently, so a range must not become one version.
		rules, _ := parseConstraints(step.Version)
		if len(rules) == 1 && rules[0].operator != "=" && rules[0].operator != "<>" {
			spec += rules[0].operator + rules[0].version
		} else if len(rules) > 0 {
			spec += "=" + step.exact
		}
		specs = append(specs, spec)
		if step.current != "" {
			upgrade = upgrade || (step.Version == "" && step.File == "")
			again = append(again, k.key(step.Name))
		}
	}
	err := k.transact(ctx, options, "add", append(flagsIf(upgrade, "--upgrade"), specs...))
	if err != nil || !options.Reinstall || len(again) == 0 {
		return err
	}
	return k.transact(ctx, options, "fix", append([]string{"--reinstall"}, again...))
}

func (k apk) remove(ctx context.Context, unwanted []record, purge bool, options Options) error {
	return k.transact(ctx, options, "del", append(flagsIf(purge, "--purge"), namesOf(unwanted)...))
}

func (k apk) upgrade(ctx context.Context, names []string, options Options) error {
	return k.transact(ctx, options, "upgrade", names)
}

func (k apk) transact(ctx context.Context, options Options, verb string, arguments []string) error {
	_, err := k.change(ctx, options, nil, slices.Concat(
		[]string{verb, "--no-interactive", "--wait", lockSeconds(options)},
		flagsIf(options.SkipVerify, "--allow-untrusted"),
		arguments,
	)...)
	return err
}

// parseAPKRecords reads lines of the form name-1.2-r0.
func parseAPKRecords(output string) []record {
	var records []record
	for line := range strings.Lines(output) {
		if record, ok := cutAPKVersion(strings.TrimSpace(line)); ok {
			records = append(records, record)
		}
	}
	return records
}

// parseAPKUpgrades reads lines of the form "name-1.2-r0 < 1.3-r0 [@tag]".
func parseAPKUpgrades(output string) map[string]string {
	versions := map[string]string{}
	for line := range strings.Lines(output) {
		if fields := strings.Fields(line); len(fields) >= 3 && fields[1] == "<" {
			if record, ok := cutAPKVersion(fields[0]); ok {
				versions[record.name] = fields[2]
			}
		}
	}
	return versions
}

// cutAPKVersion splits at the last hyphen before a digit. A version has none,
// and the version of a virtual package has no -r0 to go by.
func cutAPKVersion(word string) (record, bool) {
	for at := len(word) - 2; at > 0 && !strings.Contains(word, " "); at-- {
		if word[at] == '-' && isDigit(word[at+1]) {
			return record{name: word[:at], version: word[at+1:]}, true
		}
	}
	return record{}, false
}
