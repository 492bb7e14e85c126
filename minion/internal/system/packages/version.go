package packages

import (
	"cmp"
	"strings"
)

// versionParts is [epoch:]upstream[-release], the form that dpkg and rpm share.
type versionParts struct {
	epoch, upstream, release string
}

func splitVersion(version string) versionParts {
	var parts versionParts
	if epoch, rest := cutRun(version, isDigit); strings.HasPrefix(rest, ":") {
		parts.epoch, version = epoch, rest[1:]
	}
	parts.upstream = version
	if at := strings.LastIndexByte(version, '-'); at >= 0 {
		parts.upstream, parts.release = version[:at], version[at+1:]
	}
	return parts
}

func (p versionParts) withoutEpoch() string {
	if p.release == "" {
		return p.upstream
	}
	return p.upstream + "-" + p.release
}

func compareParts(a, b versionParts, ignoreEpoch bool, comparePart func(a, b string) int) int {
	if ignoreEpoch {
		a.epoch = b.epoch
	}
	return cmp.Or(
		compareNumbers(a.epoch, b.epoch), comparePart(a.upstream, b.upstream), comparePart(a.release, b.release),
	)
}

// compareDebian follows deb-version(7).
func compareDebian(a, b string, ignoreEpoch bool) int {
	return compareParts(splitVersion(a), splitVersion(b), ignoreEpoch, compareDebianPart)
}

func compareDebianPart(a, b string) int {
	notDigit := func(char byte) bool { return !isDigit(char) }
	for a != "" || b != "" {
		var runA, runB string
		runA, a = cutRun(a, notDigit)
		runB, b = cutRun(b, notDigit)
		for i := range max(len(runA), len(runB)) {
			if order := cmp.Compare(debianRank(runA, i), debianRank(runB, i)); order != 0 {
				return order
			}
		}
		runA, a = cutRun(a, isDigit)
		runB, b = cutRun(b, isDigit)
		if order := compareNumbers(runA, runB); order != 0 {
			return order
		}
	}
	return 0
}

// debianRank puts a tilde first, then the end of the text, letters and the rest.
func debianRank(text string, at int) int {
	switch {
	case at >= len(text):
		return 0
	case text[at] == '~':
		return -1
	case isLetter(text[at]):
		return int(text[at])
	default:
		return int(text[at]) + 256
	}
}

// compareRPM follows rpm-version(7), except that a release counts only if both
// versions have one, as in a dependency.
func compareRPM(a, b string, ignoreEpoch bool) int {
	partsA, partsB := splitVersion(a), splitVersion(b)
	if partsA.release == "" || partsB.release == "" {
		partsA.release = partsB.release
	}
	return compareParts(partsA, partsB, ignoreEpoch, compareRPMPart)
}

// segmentKind is a kind of piece of an rpm version, from oldest to newest.
type segmentKind int

const (
	tildeSegment segmentKind = iota
	noSegment
	caretSegment
	letterSegment
	digitSegment
)

func compareRPMPart(a, b string) int {
	for a != "" || b != "" {
		kindA, segmentA, restA := cutSegment(a)
		kindB, segmentB, restB := cutSegment(b)
		compareText := strings.Compare
		if kindA == digitSegment {
			compareText = compareNumbers
		}
		if order := cmp.Or(cmp.Compare(kindA, kindB), compareText(segmentA, segmentB)); order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return 0
}

func cutSegment(text string) (kind segmentKind, segment, rest string) {
	for i := range len(text) {
		switch char := text[i]; {
		case char == '~':
			return tildeSegment, "", text[i+1:]
		case char == '^':
			return caretSegment, "", text[i+1:]
		case isLetter(char):
			segment, rest = cutRun(text[i:], isLetter)
			return letterSegment, segment, rest
		case isDigit(char):
			segment, rest = cutRun(text[i:], isDigit)
			return digitSegment, segment, rest
		}
	}
	return noSegment, "", ""
}

// compareNumbers compares runs of digits of any length. An empty one is zero.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

func cutRun(text string, belongs func(byte) bool) (run, rest string) {
	end := 0
	for end < len(text) && belongs(text[end]) {
		end++
	}
	return text[:end], text[end:]
}
