package jobs

import (
	"errors"
	"fmt"
	"strings"
)

// Limits on what a job asks for.
const (
	MaxFunctionName = 128
	MaxWords        = 10_000
	MaxWordBytes    = 4 << 20
)

// Call is what a job runs.
type Call struct {
	Function string `msgpack:"fun"`
	// Words are the arguments as they were typed. The minion binds them,
	// because only it knows the function's parameters.
	Words []string `msgpack:"words,omitempty"`
	// Forms has a Form for each of the first words. The rest are Typed.
	Forms string `msgpack:"forms,omitempty"`
}

// Validate checks a call against the limits.
func (c Call) Validate() error {
	if c.Function == "" {
		return errors.New("no function was given: name one, such as test.ping")
	}
	if strings.Contains(c.Function, ",") {
		return errors.New("a job has one function: run one job for each")
	}
	if len(c.Function) > MaxFunctionName || strings.ContainsFunc(c.Function, notInFunctionName) {
		return fmt.Errorf("%.60q is not a function name, such as cmd.run: quote the target if the shell expanded it",
			c.Function)
	}
	if len(c.Words) > MaxWords {
		return fmt.Errorf("a job takes at most %d arguments, and this one has %d", MaxWords, len(c.Words))
	}
	if size := c.Size(); size > MaxWordBytes {
		return fmt.Errorf("a job's arguments may take %d bytes, and these take %d: send the data as a file",
			MaxWordBytes, size)
	}
	return c.validateForms()
}

// Size returns the bytes in the words.
func (c Call) Size() (size int) {
	for _, word := range c.Words {
		size += len(word)
	}
	return size
}

func notInFunctionName(char rune) bool {
	return char != '.' && char != '_' && char != '-' &&
		(char < 'a' || char > 'z') && (char < 'A' || char > 'Z') && (char < '0' || char > '9')
}
