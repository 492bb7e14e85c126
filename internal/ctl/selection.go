package ctl

import (
	"unicode/utf8"

	"github.com/spf13/pflag"

	"brine/internal/api"
	"brine/internal/cli"
)

// selectionFlags say what kind of target the first word is.
type selectionFlags struct {
	flags     *pflag.FlagSet
	delimiter string
	subset    int
}

type targetFlag struct {
	long, short, kind, help string
}

func targetFlags() []targetFlag {
	return []targetFlag{
		{"list", "L", "list", "the target is ids with commas between"},
		{"pcre", "E", "pcre", "the target is a regular expression for ids"},
		{"grain", "G", "grain", "the target is GRAIN:GLOB"},
		{"grain-pcre", "P", "grain_pcre", "the target is GRAIN:REGEX"},
		{"pillar", "I", "pillar", "the target is KEY:GLOB in the pillar"},
		{"pillar-pcre", "J", "pillar_pcre", "the target is KEY:REGEX in the pillar"},
		{"ipcidr", "S", "ipcidr", "the target is an address or a subnet"},
		{"nodegroup", "N", "nodegroup", "the target is a nodegroup"},
		{"compound", "C", "compound", "the target is a compound expression"},
	}
}

func (s *selectionFlags) add(flags *pflag.FlagSet) {
	s.flags = flags
	for _, flag := range targetFlags() {
		flags.BoolP(flag.long, flag.short, false, flag.help)
	}
	flags.StringVar(&s.delimiter, "delimiter", "",
		"the `TEXT` between the levels of a grain's or pillar's key (default :)")
	flags.IntVar(&s.subset, "subset", 0, "take `N` of the matching minions at random, connected ones first")
}

func (s *selectionFlags) selection(target string) (api.Selection, error) {
	selection := api.Selection{Target: target, Delimiter: s.delimiter}
	if s.flags.Changed("subset") {
		selection.Subset = &s.subset
	}
	chosen := ""
	for _, flag := range targetFlags() {
		if set, _ := s.flags.GetBool(flag.long); !set {
			continue
		}
		if chosen != "" {
			return selection, cli.Errorf(cli.Usage, "-%s and -%s cannot be used together: join targets with -C", chosen,
				flag.short)
		}
		chosen, selection.TargetType = flag.short, flag.kind
	}
	return selection, checkText(target)
}

// checkText refuses what JSON would silently change on its way to the master.
func checkText(words ...string) error {
	for _, word := range words {
		if !utf8.ValidString(word) {
			return cli.Errorf(cli.Usage,
				"an argument is not UTF-8: convert it, or send the data as a file with `ctl cp`")
		}
	}
	return nil
}
