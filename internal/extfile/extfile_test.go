package extfile

import (
	"errors"
	"testing"
)

func TestOnlyProgramsForBrineAreRun(t *testing.T) {
	for _, c := range []struct {
		file, head string
		want       error
	}{
		{"a.sh", "#!/bin/sh\nprintf 'a\r\n'\n", nil},
		{"a.py", "#!/usr/bin/python3\nif verb == 'describe': answer(contract=1)\n", nil},
		{"a.cmd", "@echo off\r\n", nil},
		{"a.py", "#!/usr/bin/env python\ndef tags(): return ec2.describe_tags()\nif __name__ == '__main__': tags()\n", ErrSaltModule},
		{"a.py", "#!/usr/bin/env python\r\ndef roles(): pass\r\n", ErrSaltModule},
		{"a.sh", "#!/bin/sh\r\n", errWindowsText},
		{"a.sh", "\ufeff#!/bin/sh\n", errWindowsText},
		{"a.sh", "echo\n", ErrNoProgram},
	} {
		if err := Check(c.file, []byte(c.head)); !errors.Is(err, c.want) {
			t.Errorf("%s with %q: got %v, want %v", c.file, c.head, err, c.want)
		}
	}
}
