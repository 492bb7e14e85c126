package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"brine/internal/config"
	"brine/internal/output"
)

func (o *OutputFlags) readStateFlags(out *Output) error {
	out.Detail = output.Detail(strings.ToLower(o.detail))
	if o.detail != "" && !slices.Contains(output.DetailNames(), string(out.Detail)) {
		return fmt.Errorf("unknown --state-output %q: use one of %s", o.detail,
			strings.Join(output.DetailNames(), ", "))
	}
	if o.verbose == "" {
		return nil
	}
	verbose, err := strconv.ParseBool(o.verbose)
	if err != nil {
		return fmt.Errorf("--state-verbose takes True or False, not %q", o.verbose)
	}
	out.HideClean, out.verboseChosen = !verbose, true
	return nil
}

// For returns the style for a function's results. What the flags leave open
// about states comes from the configuration of daemon, master or minion, in dir.
func (o Output) For(function, dir, daemon string) output.Style {
	style := o.Style
	if !o.Chosen && strings.HasPrefix(function, "state.") && !strings.HasPrefix(function, "state.show_") {
		style.Format = output.Highstate
	}
	if style.Format != output.Highstate {
		return style
	}
	detail, verbose, err := config.StateDisplay(dir, daemon)
	if err != nil {
		// The job has run, so its results are shown all the same.
		Notef("warning: %v", err)
		return style
	}
	style.Detail = cmp.Or(style.Detail, output.Detail(detail))
	if !o.verboseChosen {
		style.HideClean = !verbose
	}
	return style
}
