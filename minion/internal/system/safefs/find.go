package safefs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"brine/internal/glob"
)

const (
	// maxNameGlob bounds a glob for a name, in bytes.
	maxNameGlob = 4096
	// maxExpansions bounds the work that its braces make.
	maxExpansions = 4096
)

// Test is one condition of a search for files.
type Test func(fs.FileInfo) bool

// Find describes a search for files.
type Find struct {
	Tests []Test
	// The starting path has depth 0. A negative MaxDepth sets no bound.
	MinDepth, MaxDepth int
	// Limit bounds the paths that are found, in bytes.
	Limit int64
}

// Found is a file that passed every test.
type Found struct {
	Path string
	Info fs.FileInfo
}

// Under searches the paths that a glob matches, and sorts what it finds. It
// follows those paths if they are links, but no link under them.
func (f Find) Under(ctx context.Context, pattern string) ([]Found, error) {
	starts, err := Glob(ctx, pattern)
	if err != nil {
		return nil, err
	}
	var found []Found
	size := int64(0)
	visit := func(path string, depth int, info fs.FileInfo) error {
		if depth < f.MinDepth || slices.ContainsFunc(f.Tests, func(test Test) bool { return !test(info) }) {
			return nil
		}
		if size += int64(len(path)) + 1; size > f.Limit || len(found) == MaxResults {
			return tooMany(pattern, f.Limit)
		}
		found = append(found, Found{path, info})
		return nil
	}
	for _, start := range starts {
		info, err := os.Lstat(start)
		if err == nil {
			err = visit(start, 0, info)
		}
		if err == nil && IsDirectory(start) {
			err = walk(ctx, start, f.MaxDepth, visit)
		}
		if err != nil && !IsMissing(err) {
			return nil, err
		}
	}
	slices.SortFunc(found, func(a, b Found) int { return strings.Compare(a.Path, b.Path) })
	return found, nil
}

// NameTest matches a file's name against a glob, which may hold {a,b}.
func NameTest(pattern string) (Test, error) {
	globs := []string{strings.ReplaceAll(pattern, "[^", "[!")}
	for i, made := 0, 0; i < len(globs); {
		before, rest, _ := strings.Cut(globs[i], "{")
		inside, after, closed := strings.Cut(rest, "}")
		if !closed {
			i++
			continue
		}
		if made += 1 + strings.Count(inside, ","); len(pattern) > maxNameGlob || made > maxExpansions {
			return nil, fmt.Errorf("a name with braces has at most %d bytes and %d alternatives", maxNameGlob, maxExpansions)
		}
		globs = slices.Delete(globs, i, i+1)
		for choice := range strings.SplitSeq(inside, ",") {
			globs = append(globs, before+choice+after)
		}
	}
	return func(info fs.FileInfo) bool {
		return slices.ContainsFunc(globs, func(pattern string) bool { return glob.Match(pattern, info.Name()) })
	}, nil
}

// FoldedNameTest is NameTest without regard to case.
func FoldedNameTest(pattern string) (Test, error) {
	test, err := NameTest(strings.ToLower(pattern))
	return func(info fs.FileInfo) bool { return test(lowerName{info}) }, err
}

type lowerName struct{ fs.FileInfo }

func (l lowerName) Name() string { return strings.ToLower(l.FileInfo.Name()) }

// TypeTest matches any of the types whose letters are given.
func TypeTest(letters string) (Test, error) {
	if strings.Trim(letters, ", ") == "" || strings.Trim(letters, "abcdflps, ") != "" {
		return nil, errors.New("type takes the letters f (file), d (directory), l (link), p, s, b, c and a (all)")
	}
	return func(info fs.FileInfo) bool { return strings.ContainsAny(letters, "a"+KindOf(info.Mode()).Letter) }, nil
}

// SizeTest matches +N (at least), -N (at most) or N (up to the next whole
// unit). N may end in b, k, m, g or t.
func SizeTest(text string) (Test, error) {
	sign, text := cutSign(text)
	number, unit, rest, ok := cutQuantity(text, map[byte]float64{'b': 1, 'k': 1 << 10, 'm': 1 << 20, 'g': 1 << 30, 't': 1 << 40}, 1)
	if !ok || rest != "" {
		return nil, errors.New("size must be like 100, +10m or -1g, in b, k, m, g or t")
	}
	least, most := math.Floor(number*unit), math.Floor(number*unit)+unit-1
	switch sign {
	case "+":
		most = math.Inf(1)
	case "-":
		least, most = 0, least
	}
	return func(info fs.FileInfo) bool { return float64(info.Size()) >= least && float64(info.Size()) <= most }, nil
}

// AgeTest matches files modified at least that long before now, or with a
// leading - at most. The text is like 1w2d3h4m5s; a bare number is days.
func AgeTest(text string, now time.Time) (Test, error) {
	const day = 24 * 3600
	sign, rest := cutSign(text)
	seconds := 0.0
	for more := true; more; more = rest != "" {
		number, unit, after, ok := cutQuantity(rest, map[byte]float64{'w': 7 * day, 'd': day, 'h': 3600, 'm': 60, 's': 1}, day)
		if !ok {
			return nil, errors.New("mtime must be like 7, +30d or -1h30m, in w, d, h, m or s")
		}
		seconds, rest = seconds+number*unit, after
	}
	return func(info fs.FileInfo) bool { return (now.Sub(info.ModTime()).Seconds() >= seconds) != (sign == "-") }, nil
}

func cutSign(text string) (sign, rest string) {
	text = strings.ToLower(strings.TrimSpace(text))
	if strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") {
		return text[:1], text[1:]
	}
	return "", text
}

// cutQuantity reads a number and its unit, which only the last may lack.
func cutQuantity(text string, units map[byte]float64, usual float64) (number, unit float64, rest string, ok bool) {
	rest = strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
	if rest = strings.TrimSpace(rest); rest == "" {
		return number, usual, "", err == nil
	}
	unit, ok = units[rest[0]]
	return number, unit, strings.TrimSpace(rest[1:]), ok && err == nil
}
