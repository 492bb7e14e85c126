// Package function declares what a job, a template or an operator can call, and binds arguments to it.
//
// A function is a Go function and a struct. The struct is the declaration: the parameters, their help, the
// catalog and the reference page all come from its tags.
//
//	type sleepArgs struct {
//		Length time.Duration `arg:"length,required" help:"How many seconds."`
//	}
//
//	func sleep(ctx context.Context, call *module.Call, args *sleepArgs) (value.Value, error)
//
//	function.Define(function.Spec{Name: "test.sleep", Help: "Wait, and then return True.", Example: "5"}, sleep)
//
// # Types of field
//
//	string, bool, int, int64, float64    one such value
//	[]string, []value.Value              a list, or words with commas between
//	*value.Map                           a map; never nil
//	value.Value                          anything; None if it is left out
//	OneOrMore                            one value or a list, and nothing is split at commas
//	time.Duration                        a number of seconds that is not negative
//	Mode, Path, Source, Sources          values that are checked when they are bound, and by lint
//	Optional[T]                          any of these, and whether the caller gave it
//	Unsupported                          an argument of Salt's that is refused; name the field _
//
// An embedded struct adds its fields, so that functions can share them. The flag option on it counts for them all.
//
// # Tags
//
// arg has the name, and then these flags:
//
//	required    the caller must give it
//	option      only as name=value; otherwise the fields are also taken by position, in their order
//	rest        a slice for the positional arguments that are left over
//	keywords    a *value.Map for every name=value that no other field takes
//	variables   like keywords, for a state that passes them to its template
//	pairs       a word such as nginx=1.2 may fill it by position
//	orfalse     False leaves it out, as None does
//	anycase     oneof ignores case
//	evenempty   False, 0 and an empty value count for exclusive
//	secret      listings, events and the audit log hide its value
//	calls       with it, the caller can have any other function run, as with a template
//
// The other tags are:
//
//	help        one sentence
//	default     the value if it is left out, written as an operator would
//	oneof       the words that are allowed, with spaces between; for a Mode, those besides a mode.
//	            Otherwise False or an empty value leaves the argument out
//	min, max    the bounds of a number, or of the numbers in a cron field
//	exclusive   the name of a group, of which the caller may give only one that is not False or empty
//	unless      it is required, unless one of these arguments is given
//	when        check the value only if one of these arguments is given, and none of those with a ! in front
//	format      the form of the value, or of each of its items; see below
//	instead     for Unsupported, what to do in its place
//	harmless    for Unsupported, a value that asks for nothing and so is accepted
//
// The formats are:
//
//	regexp         a regular expression, as in Python
//	regexp flags   Python's flags for one, by name or number
//	patterns       globs, or regular expressions after E@
//	IP addresses   of version 4 or 6
//	digest         a digest, or the source of a file of digests
//	encoding       Python's name for an encoding of text
//	variables      maps, or words of the form NAME=value
//	cron field     a time field of a crontab, whose numbers are within min and max
//	sources        what the type Sources takes, for a field that keeps the value as it was written
//	salt sources   the same, where the first must be a salt:// URL
//
// For a rule that no tag states, give the struct a method Check() error. It runs when the arguments are bound,
// and so before a state run changes anything. Lint does not see it.
package function
