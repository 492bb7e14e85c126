package cli

import "github.com/spf13/pflag"

// OtherSpellings lets Salt's second names for flags stand for the first.
func OtherSpellings(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name {
	case "output":
		return "out"
	case "output-indent":
		return "out-indent"
	case "output-file":
		return "out-file"
	case "output-file-append":
		return "out-file-append"
	case "no-colour":
		return "no-color"
	case "force-colour":
		return "force-color"
	case "state_output":
		return "state-output"
	case "state_verbose":
		return "state-verbose"
	case "batch":
		return "batch-size"
	default:
		return pflag.NormalizedName(name)
	}
}

// IgnoreLogLevel accepts the -l that scripts give Salt's commands. Ours keep no log.
func IgnoreLogLevel(flags *pflag.FlagSet) {
	flags.StringP("log-level", "l", "", "")
	flags.Lookup("log-level").Hidden = true
}
