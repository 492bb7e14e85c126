package target

import "brine/internal/glob"

// MatchGlob is glob.Match.
func MatchGlob(pattern, name string) bool { return glob.Match(pattern, name) }
