package config

import (
	"errors"
	"fmt"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// Automatic holds the keys for what a minion runs by itself.
type Automatic struct {
	// Schedule may be nil. The scheduler checks its entries, so that a wrong one stops no other.
	Schedule *value.Map
	// StartupStates is "", "highstate", "sls" or "top".
	StartupStates string
	SLSList       []string
	TopFile       string
}

func (a *Automatic) check(files *loader) error {
	switch {
	case a.StartupStates == "sls" && len(a.SLSList) == 0:
		return fmt.Errorf("%s: startup_states is sls, so sls_list must name the SLS files",
			files.placeOf("startup_states"))
	case a.StartupStates == "top" && a.TopFile == "":
		return fmt.Errorf("%s: startup_states is top, so top_file must name the top file",
			files.placeOf("startup_states"))
	default:
		return nil
	}
}

func scheduleEntries(node *yamlvalue.Node) (*value.Map, error) {
	entries, ok := node.Value.(*value.Map)
	if !ok {
		return nil, errors.New("must be a map of names to entries, such as {apply: {function: state.apply, hours: 1}}")
	}
	return entries, nil
}

func startupStates(node *yamlvalue.Node) (string, error) {
	if !value.Truthy(node.Value) || node.Text == "None" {
		return "", nil
	}
	return oneOf("highstate", "sls", "top").read(node)
}

func slsList(node *yamlvalue.Node) ([]string, error) {
	if line, isText := node.Value.(value.Text); isText {
		return strings.Fields(strings.ReplaceAll(string(line), ",", " ")), nil
	}
	names, ok := texts(node)
	if !ok {
		return nil, errors.New("must be a list of SLS names, such as [base, web]")
	}
	return names, nil
}
