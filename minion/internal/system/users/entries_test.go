package users

import (
	"slices"
	"strings"
	"testing"
)

func FuzzEntries(f *testing.F) {
	f.Add("ann:x:1:2:Ann,,,:/home/ann:/bin/sh\ncrew:x:3:ann,bob\n")
	f.Add("ann:x:1000:1000:Ann: admin:/home/ann:/bin/bash")
	f.Add("bad:x:4294967295:-1:::")
	f.Fuzz(func(t *testing.T, text string) {
		for _, user := range parseUsers(text) {
			// An id of -1 would leave a process running as root.
			if user.UID == 1<<32-1 || user.GID == 1<<32-1 {
				t.Errorf("got %+v", user)
			}
			line := strings.Join([]string{user.Name, user.Passwd, user.UID.String(), user.GID.String(), user.Field(), user.Home, user.Shell}, ":")
			user.Other = strings.TrimRight(user.Other, ",")
			if again := parseUsers(line); len(again) != 1 || again[0] != user {
				t.Errorf("%+v came back as %+v", user, again)
			}
		}
		for _, group := range parseGroups(text) {
			if group.Name == "" || slices.Contains(group.Members, "") {
				t.Errorf("%+v has an empty name", group)
			}
		}
	})
}
