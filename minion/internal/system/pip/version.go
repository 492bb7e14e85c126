package pip

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// version is a version of a Python package, by PEP 440.
type version struct {
	// release starts with the epoch.
	release []int
	// stage orders the versions of one release: the kind and number of a pre-release, then post, then dev.
	stage [4]int
	local string
}

// The indexes of version.stage, and the values that mean that a version has no such part.
const (
	preKind, preNumber, post, dev = 0, 1, 2, 3

	final, noPost, noDev = 4, -1, math.MaxInt
)

var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)` +
		`(?:[-_.]?(alpha|a|beta|b|preview|pre|rc|c)[-_.]?(\d*))?` +
		`(-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?([-_.]?dev[-_.]?(\d*))?(?:\+([a-z0-9._-]+))?$`)
})

func parseVersion(text string) (v version, ok bool) {
	match := versionPattern().FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return v, false
	}
	number := func(digits string) int {
		parsed, _ := strconv.Atoi(digits) // A number that is left out is 0.
		return parsed
	}
	v = version{
		release: []int{number(match[1])},
		stage:   [4]int{final, number(match[4]), noPost, noDev},
		local:   canonical(match[10]),
	}
	for part := range strings.SplitSeq(match[2], ".") {
		v.release = append(v.release, number(part))
	}
	if match[5] != "" {
		v.stage[post] = number(match[6] + match[7])
	}
	if match[8] != "" {
		v.stage[dev] = number(match[9])
	}
	switch {
	case match[3] != "":
		v.stage[preKind] = cmp.Or(map[byte]int{'a': 1, 'b': 2}[match[3][0]], 3)
	case v.stage[dev] != noDev && v.stage[post] == noPost:
		v.stage[preKind] = 0
	}
	return v, true
}

// padded returns the first length numbers of the release.
func (v version) padded(length int) []int {
	return append(slices.Clone(v.release), make([]int, length)...)[:length]
}

func (v version) compareRelease(other version) int {
	length := max(len(v.release), len(other.release))
	return slices.Compare(v.padded(length), other.padded(length))
}

// compare orders two versions, and ignores their local parts.
func (v version) compare(other version) int {
	return cmp.Or(v.compareRelease(other), slices.Compare(v.stage[:], other.stage[:]))
}

func (v version) isPre() bool { return v.stage[preKind] != final || v.stage[dev] != noDev }

func (v version) startsWith(release []int) bool { return slices.Equal(v.padded(len(release)), release) }

// clause is one condition on a version, such as >=1.2.
type clause struct{ operator, version string }

func (c clause) allows(text string) bool {
	bound, wild := strings.CutSuffix(c.version, ".*")
	have, haveOK := parseVersion(text)
	want, wantOK := parseVersion(bound)
	if !haveOK || !wantOK || c.operator == "===" {
		return strings.EqualFold(text, c.version) == (c.operator != "!=")
	}
	order, sameRelease := have.compare(want), have.compareRelease(want) == 0
	switch c.operator {
	case "==", "!=":
		equal := wild && have.startsWith(want.release) ||
			!wild && order == 0 && (want.local == "" || want.local == have.local)
		return equal == (c.operator == "==")
	case "~=":
		return order >= 0 && have.startsWith(want.release[:len(want.release)-1])
	case "<=":
		return order <= 0
	case ">=":
		return order >= 0
	case "<":
		return order < 0 && (!sameRelease || !have.isPre() || want.isPre())
	default:
		return order > 0 && (!sameRelease || have.stage[post] == noPost || want.stage[post] != noPost)
	}
}
