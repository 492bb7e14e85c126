package operator

import (
	"maps"
	"slices"
	"strings"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/keys"
	"brine/master/internal/store"
)

// wheelFunction is one of the functions with which Salt's clients manage the master.
type wheelFunction struct {
	name   string
	params []function.Param
	run    func(gate.Principal, function.Args) (value.Value, error)
}

func (s *Service) wheelFunctions() []wheelFunction {
	globs := function.Param{Name: "match", Type: function.Text, Required: true}
	sections := function.Param{Name: "match", Type: function.Map, Required: true}
	hash := function.Param{Name: "hash_type", Type: function.Text, Default: value.Text("sha256")}
	denied := function.Param{Name: "include_denied", Type: function.Bool}
	rejected := function.Param{Name: "include_rejected", Type: function.Bool}
	accepted := function.Param{Name: "include_accepted", Type: function.Bool}
	finger := function.Param{Name: "finger", Type: function.Text}
	return []wheelFunction{
		{"config.values", nil, s.configValues},
		{"key.accept", []function.Param{globs, rejected, denied, finger}, s.changeMatching(keys.Accept)},
		{"key.accept_dict", []function.Param{sections, rejected, denied, finger}, s.changeMatching(keys.Accept)},
		{"key.delete", []function.Param{globs}, s.changeMatching(keys.Delete)},
		{"key.delete_dict", []function.Param{sections}, s.changeMatching(keys.Delete)},
		{"key.finger", []function.Param{globs, hash}, s.fingerKeys},
		{"key.finger_master", []function.Param{hash}, s.fingerMaster},
		{"key.list", []function.Param{globs}, s.listKeysInState},
		{"key.list_all", nil, s.listAllKeys},
		{"key.name_match", []function.Param{globs}, s.matchKeys},
		{"key.reject", []function.Param{globs, accepted, denied}, s.changeMatching(keys.Reject)},
		{"key.reject_dict", []function.Param{sections, accepted, denied}, s.changeMatching(keys.Reject)},
		{"minions.connected", nil, s.connectedMinions},
	}
}

// Wheel calls one of Salt's wheel functions, such as key.accept, and returns what Salt's would.
func (s *Service) Wheel(p gate.Principal, call jobs.Call) (value.Value, error) {
	run, err := s.bindWheel(call)
	if err != nil {
		return nil, err
	}
	return run(p)
}

// CheckWheel refuses a call that Wheel would refuse for its form, whoever made it.
func (s *Service) CheckWheel(call jobs.Call) error {
	_, err := s.bindWheel(call)
	return err
}

func (s *Service) bindWheel(call jobs.Call) (func(gate.Principal) (value.Value, error), error) {
	if err := call.Validate(); err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	var names []string
	for _, each := range s.wheelFunctions() {
		if names = append(names, each.name); each.name != call.Function {
			continue
		}
		args, err := (&function.Spec{Name: each.name, Params: each.params}).BindCall(call)
		if err != nil {
			return nil, api.Errorf(api.CodeInvalid, "%v", err)
		}
		return func(p gate.Principal) (value.Value, error) { return each.run(p, args) }, nil
	}
	switch call.Function {
	case "key.gen", "key.gen_accept", "key.gen_keys":
		return nil, api.Errorf(api.CodeInvalid,
			"a minion makes its own key, which never leaves it: give it a join token from `ctl key token` or POST /v1/join-tokens instead")
	case "key.key_str", "key.print":
		return nil, api.Errorf(api.CodeInvalid, "keys are shown only by their fingerprints: use key.finger")
	default:
		return nil, api.Errorf(api.CodeInvalid, "'%s' is not available. The wheel functions are %s", call.Function, strings.Join(names, ", "))
	}
}

func (s *Service) connectedMinions(p gate.Principal, _ function.Args) (value.Value, error) {
	minions, err := s.Minions(p)
	connected := value.NewList()
	for _, minion := range minions {
		if minion.Connected && minion.Syndic == nil {
			connected.Items = append(connected.Items, value.Text(minion.ID))
		}
	}
	return connected, err
}

// configValues names what it gives, so that no key that holds a secret is ever shown by default.
func (s *Service) configValues(p gate.Principal, _ function.Args) (value.Value, error) {
	if len(p.Identity().Roles) == 0 {
		return nil, s.Gate.Deny(p, store.Audit{Action: "config.read"}, "read the master's settings")
	}
	settings := s.Config()
	shown := value.NewMap().
		Set("auto_accept", value.Bool(settings.AutoAccept)).
		Set("keep_jobs_seconds", value.Int(settings.KeepJobs.Seconds())).
		Set("publish_port", value.Int(settings.PublishPort)).
		Set("ret_port", value.Int(settings.RetPort)).
		Set("state_output", value.Text(settings.StateOutput)).
		Set("state_verbose", value.Bool(settings.StateVerbose)).
		Set("timeout", value.Float(settings.Timeout.Seconds())).
		Set("token_expire", value.Int(settings.TokenExpire.Seconds()))
	nodegroups := value.NewMap()
	// They name minions.
	if p.Sees().Everywhere() {
		for _, name := range slices.Sorted(maps.Keys(settings.Nodegroups)) {
			nodegroups.Set(name, value.Clone(settings.Nodegroups[name]))
		}
	}
	shown.Set("nodegroups", nodegroups)
	for name, setting := range settings.ForSaltGUI().All() {
		shown.Put(name, setting)
	}
	return shown, nil
}
