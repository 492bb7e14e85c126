package function

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"brine/internal/language/pyregexp"
	"brine/internal/platform/textfile"
	"brine/internal/value"
)

// Format narrows a Type to the values that have a certain form.
type Format string

// The formats of the types Mode, Path, Source, Sources and time.Duration.
const (
	FormatMode    Format = "mode"
	FormatPath    Format = "path"
	FormatSource  Format = "source"
	FormatSources Format = "sources"
	FormatSeconds Format = "seconds"
)

// The formats that the tag format names. The package's comment describes them.
const (
	FormatSaltSources Format = "salt sources"
	FormatRegexp      Format = "regexp"
	FormatRegexpFlags Format = "regexp flags"
	FormatPatterns    Format = "patterns"
	FormatAddresses   Format = "IP addresses"
	FormatDigest      Format = "digest"
	FormatEncoding    Format = "encoding"
	FormatVariables   Format = "variables"
	FormatCronField   Format = "cron field"
)

// isForTag reports whether the tag format may name f.
func (f Format) isForTag() bool {
	return slices.Contains([]Format{
		FormatSources, FormatSaltSources, FormatRegexp, FormatRegexpFlags, FormatPatterns, FormatAddresses,
		FormatDigest, FormatEncoding, FormatVariables, FormatCronField,
	}, f)
}

// maxSeconds is 100 years, which a time.Duration can hold.
const maxSeconds = 100 * 365 * 24 * 60 * 60

func (f Format) check(given value.Value) error {
	const source = "an absolute path, or a salt://, file://, http:// or https:// URL"
	switch f {
	case FormatMode:
		if text := value.AsText(given); text != "" && Mode(text).Bits() == nil {
			return errors.New("must be a mode in octal, such as 0644")
		}
	case FormatPath:
		if text := value.AsText(given); text != "" && !isAbsolute(text) && !strings.HasPrefix(text, "~") {
			return errors.New("must be an absolute path")
		}
	case FormatSource:
		if text := value.AsText(given); text != "" && !isSource(text) {
			return errors.New("must be " + source)
		}
	case FormatSources:
		if _, ok := ReadSources(given); !ok {
			return errors.New("must be " + source + "; or a list of those, where each may be URL: HASH")
		}
	case FormatSeconds:
		if seconds := asNumber(given); seconds < 0 || seconds > maxSeconds {
			return errors.New("must be a number of seconds, from 0 to 100 years")
		}
	case FormatSaltSources:
		if sources, _ := ReadSources(given); len(sources) == 0 || !strings.HasPrefix(sources[0].Source, "salt://") {
			return errors.New("is not a salt:// folder, or a list of sources that starts with one: " +
				"give one, or use file.copy for a local directory")
		}
	case "", FormatCronField:
	default:
		for _, item := range value.Items(given) {
			if err := f.checkItem(item); err != nil {
				return err
			}
		}
	}
	return nil
}

// isAbsolute takes the paths of every system, since lint does not know which will run a state.
func isAbsolute(path string) bool {
	hasDrive := len(path) > 2 && path[1] == ':' && (path[2] == '/' || path[2] == '\\')
	return hasDrive || strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`)
}

func isSource(text string) bool {
	scheme, _, isURL := strings.Cut(text, "://")
	isWeb := strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")
	return isURL && (scheme == "salt" || scheme == "file" || isWeb) || isAbsolute(text)
}

// checkItem checks one value, or one item of a list, against a format of the tag format.
func (f Format) checkItem(item value.Value) error {
	switch text := value.AsText(item); f {
	case FormatRegexp:
		return checkRegexp(text)
	case FormatPatterns:
		if expression, isRegexp := strings.CutPrefix(text, "E@"); isRegexp {
			return checkRegexp(expression)
		}
	case FormatRegexpFlags:
		if _, err := pyregexp.ParseFlags([]string{text}); err != nil {
			return errors.New("has a word that is not a flag: " +
				"use IGNORECASE, MULTILINE, DOTALL, VERBOSE or the sum of their numbers")
		}
	case FormatAddresses:
		if _, err := netip.ParseAddr(text); err != nil {
			return errors.New("has a value that is not an IP address; write one such as 192.0.2.1 or '2001:db8::1'")
		}
	case FormatDigest:
		if text = strings.TrimSpace(text); value.Truthy(item) && text != "" && !isSource(text) && !isDigest(text) {
			return errors.New("is neither a digest, such as sha256= and 64 hexadecimal digits, " +
				"nor the source of a file of digests")
		}
	case FormatEncoding:
		if _, err := (textfile.Encoding{Name: text}).Encode(""); err != nil {
			return errors.New("must be UTF-8, UTF-16, UTF-32, ASCII, or an 8-bit encoding such as latin-1 or cp1252")
		}
	case FormatVariables:
		if _, isMap := item.(*value.Map); !isMap && (!value.IsScalar(item) || strings.Index(text, "=") < 1) {
			return errors.New("must be a map such as {NAME: value}, or a list of such maps or of NAME=value")
		}
	}
	return nil
}

func checkRegexp(source string) error {
	if fault := pyregexp.Fault(source); fault != "" {
		return fmt.Errorf(`is not valid as a regular expression (%s): `+
			`put \ before a character that should stand for itself`, fault)
	}
	return nil
}

// isDigest accepts FORM=DIGEST, FORM:DIGEST, and a digest on its own.
func isDigest(text string) bool {
	form, digits := "", text
	if at := strings.IndexAny(text, ":="); at > 0 {
		form, digits = strings.ToLower(text[:at]), text[at+1:]
	}
	sum, err := hex.DecodeString(digits)
	forms := map[int][]string{
		16: {"", "md5"}, 20: {"", "sha1"}, 28: {"", "sha224"}, 32: {"", "sha256", "sha3_256"},
		48: {"", "sha384"}, 64: {"", "sha512", "sha3_512"},
	}
	return err == nil && slices.Contains(forms[len(sum)], form)
}

// cronNumbers returns the values that a field of a crontab names outright. It leaves out
// a step, and the end of a range with a step, which not every cron holds to the field's bounds.
func cronNumbers(field string) (numbers []float64) {
	for item := range strings.SplitSeq(strings.TrimSpace(field), ",") {
		span, _, hasStep := strings.Cut(item, "/")
		for i, word := range strings.Split(span, "-") {
			if number, err := strconv.Atoi(word); err == nil && (i == 0 || !hasStep) {
				numbers = append(numbers, float64(number))
			}
		}
	}
	return numbers
}
