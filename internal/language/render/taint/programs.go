package taint

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Programs that get special treatment when a command line is checked.
var (
	// unixShells read what the filter quote writes as one word.
	unixShells = []string{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"}
	// scriptTakers run the word after an option such as -c.
	scriptTakers = append([]string{
		"su", "runuser", "sg", "flock", "script", "csh", "tcsh", "fish", "cmd", "powershell", "pwsh",
	}, unixShells...)
	// optionless programs have no harmful options, and printers treat no argument as a path.
	optionless = []string{"echo", "test", "[", "[["}
	printers   = []string{"echo", "printf", "logger"}
)

// launcher describes a program that runs another, or a script, which one of its arguments names.
type launcher struct {
	// operands is the number of words before that one, apart from options.
	operands int
	// valued has the letters of the options that take a value, and choosing those
	// whose value decides which program runs.
	valued, choosing string
	// image says that the operands decide what runs, too.
	image bool
	// rereads says that the program and its arguments go to another shell.
	rereads bool
}

// launchers describes the known launchers, by name. For one that needs a subcommand, the key has that after the name.
var launchers = sync.OnceValue(func() map[string]launcher {
	all := map[string]launcher{}
	add := func(how launcher, names ...string) {
		for _, name := range names {
			all[name] = how
		}
	}
	add(launcher{}, "!", "{", "if", "then", "else", "elif", "while", "until", "do", ".", "source", "command", "builtin",
		"coproc", "nohup", "setsid", "busybox", "pkexec", "setpriv", "prlimit", "fakeroot", "eatmydata", "chronic",
		"unbuffer", "torsocks", "valgrind", "firejail", "systemd-inhibit", "run-parts", "cmd", "powershell", "pwsh",
		"call",
		"start", "find -exec", "find -execdir", "find -ok", "find -okdir")
	for name, valued := range map[string]string{
		"exec": "a", "time": "fo", "env": "uCa", "nice": "n", "ionice": "cnpPu", "stdbuf": "ioe", "doas": "uC",
		"sudo": "CDghpRrTtUu", "run0": "ugD", "xargs": "adEILnPs", "nsenter": "tSG", "unshare": "SGRw", "cgexec": "g",
		"chpst": "uUbe/nlLmdopfc", "strace": "eopsuEabIOPSX", "ltrace": "eopsuanl", "numactl": "NmCip", "choom": "np",
		"systemd-run": "upEMH", "systemd-cat": "tp", "proxychains": "f", "sshpass": "pfdP", "screen": "ScehpT",
		"daemonize": "ceEoplu", "xvfb-run": "efnpsw",
		// Interpreters, whose first operand is a script or its text.
		"python": "WX", "perl": "I", "ruby": "IC", "node": "", "php": "d", "lua": "", "tclsh": "", "expect": "",
		"awk": "Fv", "gawk": "Fv", "mawk": "Fv",
	} {
		add(launcher{valued: valued}, name)
	}
	add(launcher{valued: "oO"}, append([]string{"csh", "tcsh", "fish"}, unixShells...)...)
	for name, valued := range map[string]string{
		"timeout": "sk", "flock": "wE", "chrt": "TPD", "taskset": "", "chroot": "", "gosu": "", "su-exec": "", "sg": "",
		"setuidgid": "", "faketime": "", "runcon": "", "setarch": "", "jexec": "uU", "ip exec": "", "lxc exec": "",
		"incus exec": "", "kubectl exec": "cn", "machinectl shell": "E",
	} {
		add(launcher{operands: 1, valued: valued}, name)
	}
	add(launcher{operands: 1, valued: "ugGw", choosing: "s"}, "su", "runuser")
	add(launcher{operands: 1, valued: "euw"}, "docker exec", "podman exec")
	add(launcher{operands: 1, valued: "acehlmpuvw", image: true}, "docker run", "podman run")
	add(launcher{rereads: true}, "eval", "trap")
	add(launcher{valued: "nqj", rereads: true}, "watch", "parallel")
	add(launcher{operands: 1, valued: "BbcDEeiJLlmOPpQRSWw", choosing: "oFI", rereads: true}, "ssh", "rsh")
	return all
})

// The usual long options of launchers. The word after any other may be its value, or the program.
var (
	longFlags = []string{
		"--foreground", "--preserve-status", "--verbose", "--quiet", "--nonblock", "--shared", "--exclusive", "--login",
		"--preserve-env", "--non-interactive", "--ignore-environment", "--no-run-if-empty", "--null", "--wait",
		"--scope",
		"--fork", "--rm", "--detach", "--interactive", "--tty",
	}
	longValued = []string{
		"--user", "--group", "--signal", "--kill-after", "--adjustment", "--timeout", "--chdir", "--unit", "--name",
		"--workdir", "--namespace", "--container",
	}
)

var (
	scriptOption = lazily(`(?i)^(-\w*c|/c|--?command)$`)
	assignment   = lazily(`^\w+=`)
	// programOption is an option or a variable of any command whose value decides what runs.
	programOption = lazily(`^((?i:--[\w-]*(command|exec|program|entrypoint|rsh))|` +
		`(-o)?(?i:(proxy|local|remote)command)|` +
		`PATH|BASH_ENV|LD_PRELOAD|LD_LIBRARY_PATH)(=|$)`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func programName(word string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/"))), ".exe")
}

// role says what a word is, given the option before it.
type role int

const (
	noValue role = iota
	plainValue
	// choosingValue decides what runs, or may be the program itself.
	choosingValue
)

// simpleCommand is what is known of one program and its arguments so far.
type simpleCommand struct {
	// launcher is the last launcher before the program. Its operands count down as they are read.
	launcher
	// name is the program's name or, until there is one, the launcher's. tool is the name of the first program.
	name, tool string
	hasProgram bool
	value      role
	// noOptions says that no further word is taken for an option.
	noOptions   bool
	takesScript bool
	// script says that the current word is run by another shell, and reread that later words may be.
	script, reread bool
	// redirected says that the word at hand follows < or >.
	redirected bool
}

// passesOn reports whether the word at hand is a part of a command line for another shell.
func (s *simpleCommand) passesOn() bool {
	return s.script || s.rereads && s.operands == 0 && s.value == noValue
}

// choosesProgram reports whether the word at hand decides what runs.
func (s *simpleCommand) choosesProgram() bool {
	if s.value != noValue {
		return s.value == choosingValue
	}
	return !s.hasProgram && (s.operands == 0 || s.image)
}

// take moves past a word.
func (s *simpleCommand) take(word string) {
	name, value, script := programName(word), s.value, s.script
	s.value, s.script = noValue, s.takesScript && scriptOption().MatchString(word)
	isOption := word[0] == '-' || word[0] == '+' && slices.Contains(unixShells, s.name)
	switch {
	case s.script:
	case script && isOption:
		s.script = true
	case script:
		s.hasProgram = true
	case s.hasProgram:
		s.takeArgument(word)
	case value == plainValue:
	case isOption:
		s.takeOption(word)
	case value != noValue:
	case s.operands > 0:
		s.operands--
	case s.rereads:
		s.hasProgram = true
	case !assignment().MatchString(word):
		s.takeProgram(name)
	}
	// These count anywhere, since they may follow a launcher that is not known here.
	s.takesScript = s.takesScript || slices.Contains(scriptTakers, name)
	s.reread = s.reread || s.rereads || name == "ssh"
}

func (s *simpleCommand) takeProgram(name string) {
	how, launches := launchers()[name]
	if unnumbered := strings.TrimRight(name, "0123456789."); !launches {
		how, launches = launchers()[unnumbered]
	}
	s.launcher, s.name, s.hasProgram, s.noOptions = how, name, !launches, slices.Contains(optionless, name)
	if !launches && s.tool == "" {
		s.tool = name
	}
}

func (s *simpleCommand) takeArgument(word string) {
	if how, launches := launchers()[s.tool+" "+word]; launches {
		s.launcher, s.name, s.hasProgram, s.noOptions = how, s.tool, false, false
		return
	}
	// The options of printf end at its format.
	s.noOptions = s.noOptions || word == "--" || s.name == "printf" && word[0] != '-'
	if strings.HasPrefix(word, "--") && !strings.Contains(word, "=") && programOption().MatchString(word) {
		s.value = choosingValue
	}
}

// takeOption consumes one option of a launcher.
func (s *simpleCommand) takeOption(word string) {
	switch at := strings.IndexAny(word[1:], s.valued+s.choosing) + 1; {
	case word == "--" || slices.Contains(longFlags, word):
	case slices.Contains(longValued, word):
		s.value = plainValue
	case strings.HasPrefix(word, "--"):
		if !strings.Contains(word, "=") {
			s.value = choosingValue
		}
	case word == "-s" && slices.Contains(unixShells, s.name):
		// The script is its input.
		s.hasProgram = true
	case at > 0 && at == len(word)-1:
		if s.value = plainValue; strings.Contains(s.choosing, word[at:]) {
			s.value = choosingValue
		}
	}
	if s.name == "runuser" && (strings.HasPrefix(word, "-u") || strings.HasPrefix(word, "--user")) {
		s.operands = 0
	}
}
