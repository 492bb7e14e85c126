// Package runnerspec describes the functions that run on the master, for the
// master to bind their arguments and for ctl to document them.
package runnerspec

import (
	"brine/internal/function"
	"brine/internal/value"
)

// All returns every runner's description, by name.
func All() []function.Spec {
	jid := function.Param{Name: "jid", Type: function.Text, Required: true, Help: "The job's id."}
	selection := []function.Param{
		{Name: "tgt", Type: function.Text, Default: value.Text("*"), Help: "Which minions."},
		{Name: "tgt_type", Type: function.Text, Default: value.Text("glob"), Help: "The type of tgt, such as list, grain or compound."},
	}
	probing := []function.Param{
		{Name: "timeout", Type: function.Number, Default: value.Int(5), Help: "How many seconds a connected minion has to show that it is alive, at most 20."},
		{Name: "gather_job_timeout", Type: function.Number, Help: "Accepted for scripts written for Salt; there is no second wait."},
	}
	ofPillar := func(name, help string) function.Spec {
		return function.Spec{
			Name: name, Help: help,
			Params: []function.Param{
				{Name: "minion", Type: function.Text, Default: value.Text("*"), Help: "One id, which need not have a key."},
				{Name: "saltenv", Type: function.Text, Help: "In place of the minion's saltenv."},
			},
			Options:  []function.Param{{Name: "pillarenv", Type: function.Text, Help: "In place of the minion's pillarenv."}},
			Keywords: &function.Param{Name: "grain", Type: function.Any, Help: "Grains to lay over those that the minion last sent."},
		}
	}
	return []function.Spec{
		{Name: "cache.grains", Help: "Return the grains that minions last sent, also for those that are down.", Params: selection},
		{Name: "cache.mine", Help: "Return all of the minions' entries in the mine.", Params: selection},
		{Name: "jobs.active", Help: "List the jobs that have open targets."},
		{Name: "jobs.list_job", Help: "Describe a job, with the result of each target that has one.", Params: []function.Param{jid}},
		{Name: "jobs.list_jobs", Help: "List stored jobs, oldest first.", Options: []function.Param{
			{Name: "search_function", Type: function.List, Help: "Globs for the function."},
			{Name: "search_target", Type: function.List, Help: "Globs for the target as it was typed."},
			{Name: "start_time", Type: function.Text, Help: "Leave out earlier jobs. A UTC time, such as 2031-04-05 06:07."},
			{Name: "end_time", Type: function.Text, Help: "Leave out later jobs."},
			{Name: "limit", Type: function.Int, Default: value.Int(100_000), Help: "Keep only this many of the newest, at most 100000."},
		}},
		{Name: "jobs.lookup_jid", Help: "Return a job's result for each target that has ended.", Params: []function.Param{jid}, Options: []function.Param{
			{Name: "missing", Type: function.Bool, Default: value.Bool(false), Help: "Name the open targets too."},
		}},
		{Name: "manage.down", Help: "List the accepted minions that do not answer.", Params: selection, Options: probing},
		{Name: "manage.status", Help: "List the accepted minions that answer, and those that do not.", Params: selection, Options: probing},
		{Name: "manage.up", Help: "List the accepted minions that answer.", Params: selection, Options: probing},
		{Name: "manage.versions", Help: "Compare the minions' versions with the master's.", Params: selection},
		{Name: "mine.get", Help: "Return the entries that minions have put in the mine.", Params: []function.Param{
			{Name: "tgt", Type: function.Text, Required: true, Help: "Whose entries."},
			{Name: "fun", Type: function.Any, Required: true, Help: "The entry's name. With a list, or commas, the result is by name and then by minion."},
			selection[1],
		}},
		{Name: "mine.status", Help: "Show each entry of the mine with its age in seconds, its size and who may read it.", Params: selection},
		ofPillar("pillar.show_pillar", "Render a minion's pillar on the master, and return it or the whole cause of its fault."),
		ofPillar("pillar.show_top", "List the pillar files that the top files give to a minion."),
	}
}
