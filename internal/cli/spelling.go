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
	case "batch":
		return "batch-size"
	default:
		return pflag.NormalizedName(name)
	}
}
