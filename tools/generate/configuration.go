package main

import (
	"cmp"
	"regexp"
	"strings"

	"brine/internal/config"
)

// sampleWidth is the column at which a sample's comments are folded.
const sampleWidth = 100

var markdownLink = regexp.MustCompile(`\[([^\]]+)\]\([^)]+\)`)

func configurationPage(daemon config.Description) string {
	p := newPage("Configuration of the "+daemon.Name, "the keys in internal/config")
	p.add("These keys go in the file " + code(daemon.Name) + " or in " + code(daemon.Name+".d/*.conf") + ". " +
		"[Configuration](configuration.md) says where those are, and how [values](configuration.md#values) are " +
		"written. A change applies at a [reload](configuration.md#checking-and-reloading), or only at a restart.")
	for _, section := range daemon.Sections {
		var rows [][]string
		for _, key := range section.Keys {
			fallback, applies := cmp.Or(key.Unset, "None"), "Reload"
			if key.Default != "" {
				fallback = code(key.Default)
			}
			if key.NeedsRestart {
				applies = "Restart"
			}
			rows = append(rows, []string{code(key.Name), escape(key.Takes), fallback, applies, key.Help})
		}
		p.add("## "+section.Title, section.Intro)
		p.table([]string{"Key", "Takes", "Default", "Applies at", "Meaning"}, rows)
	}

	var guards, refused, ignored [][]string
	for _, guard := range daemon.Guards {
		guards = append(guards, []string{code(guard.Name), escape(guard.IfBlank)})
	}
	for _, group := range daemon.Refused {
		refused = append(refused, []string{codes(group.Names), group.When, escape(group.Instead)})
	}
	for _, group := range daemon.Ignored {
		ignored = append(ignored, []string{codes(group.Names), escape(group.Instead)})
	}
	p.add("## Keys that restrict",
		"The "+daemon.Name+" [does not start](configuration.md#keys-that-restrict) if one of these is misspelt.")
	p.table([]string{"Key", "A blank value is refused too, because"}, guards)
	p.add("## Salt's keys that are refused",
		"These restrict something in Salt, and would not here, so the "+daemon.Name+" does not start with them.")
	p.table([]string{"Keys", "When", "What to do, besides removing the key"}, refused)
	p.add("## Salt's keys that have no effect", "Each gives a warning, unless its value is refused as above.")
	p.table([]string{"Keys", "What holds instead"}, ignored)
	return p.String()
}

// configurationSample returns a file in which every key is commented out with one #, and all else with two.
func configurationSample(daemon config.Description) string {
	blocks := []string{
		comment("Configuration of the Brine " + daemon.Name + ". Files in " + daemon.Name + ".d/*.conf are read " +
			"after this one. Each key is shown with its default, or with an example. Check a change with `" +
			daemon.Name + " check`."),
		comment("A duration is a number of seconds, or has a unit (500ms, 90s, 1h30m, 7d). " +
			"A size is a number of bytes, or has a unit (MB, MiB, GiB)."),
	}
	for _, section := range daemon.Sections {
		blocks = append(blocks, "##### "+section.Title+" #####")
		if section.Intro != "" {
			blocks = append(blocks, comment(section.Intro))
		}
		for _, key := range section.Keys {
			notes := key.Help + " Takes: " + key.Takes + "."
			if key.Unset != "" {
				notes += " Default: " + key.Unset + "."
			}
			if key.NeedsRestart {
				notes += " A change needs a restart."
			}
			if key.Default == "" {
				notes += " An example:"
			}
			setting := strings.ReplaceAll(key.Name+": "+cmp.Or(key.Default, key.Example), ": \n", ":\n")
			blocks = append(blocks, comment(notes)+"\n#"+strings.ReplaceAll(setting, "\n", "\n#"))
		}
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

// comment folds Markdown into lines of a comment, and gives the programs the names that the packages install.
func comment(text string) string {
	text = markdownLink.ReplaceAllString(text, "$1")
	text = strings.NewReplacer(
		"`ctl ", "`brine-ctl ", "`master check", "`brine-master check", "`minion c", "`brine-minion c",
	).Replace(text)
	lines := []string{"##"}
	for word := range strings.FieldsSeq(text) {
		if len(lines[len(lines)-1])+1+len(word) > sampleWidth {
			lines = append(lines, "##")
		}
		lines[len(lines)-1] += " " + word
	}
	return strings.Join(lines, "\n")
}
