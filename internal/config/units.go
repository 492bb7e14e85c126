package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"brine/internal/language/yamlvalue"
)

const (
	day = 24 * time.Hour
	// maxDuration is ten years, which leaves room to add to it without overflow.
	maxDuration = 3650 * day

	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30
	tib = 1 << 40
	// maxSize bounds the keys that are sizes.
	maxSize = 1024 * tib
)

// ParseDuration reads a number of seconds, or numbers with the units ms, s, m,
// h and d, such as 500ms, 7d or 1h30m. The result is from 0 to ten years.
func ParseDuration(text string) (time.Duration, error) {
	total, ok := parseDuration(strings.TrimSpace(text))
	if !ok {
		return 0, fmt.Errorf("%.80q is not a duration: give seconds, or a number with a unit such as 500ms, 90s, "+
			"5m, 1h or 7d, up to %s",
			text, formatDuration(maxDuration))
	}
	return total, nil
}

func parseDuration(text string) (time.Duration, bool) {
	total := 0.0
	for first := true; first || text != ""; first = false {
		number, name, rest, ok := cutQuantity(text)
		if name == "" && first && rest == "" {
			name = "s"
		}
		unit := map[string]time.Duration{
			"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": day,
		}[name]
		if !ok || unit == 0 {
			return 0, false
		}
		total, text = total+number*float64(unit), rest
	}
	return time.Duration(math.Round(total)), total <= float64(maxDuration)
}

// cutQuantity takes a number without a sign, and the letters after it, off the front of text.
func cutQuantity(text string) (number float64, unit, rest string, ok bool) {
	rest = strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
	text = strings.TrimSpace(rest)
	rest = strings.TrimLeftFunc(text, unicode.IsLetter)
	return number, text[:len(text)-len(rest)], strings.TrimSpace(rest), err == nil
}

func formatDuration(length time.Duration) string {
	switch {
	case length >= day:
		return fmt.Sprintf("%dd", length/day)
	case length >= time.Second:
		return fmt.Sprintf("%ds", length/time.Second)
	default:
		return length.String()
	}
}

func duration(least, most time.Duration) valueType[time.Duration] {
	name := "duration from " + formatDuration(least) + " to " + formatDuration(most)
	return takes(name, func(node *yamlvalue.Node) (time.Duration, error) {
		length, ok := parseDuration(numberText(node))
		if !ok || length < least || length > most {
			return 0, mustBe(node, "a %s (seconds, or a number with ms, s, m, h or d)", name)
		}
		return length, nil
	})
}

// hours is a duration whose plain number counts hours.
func hours(node *yamlvalue.Node) (time.Duration, error) {
	written := numberText(node)
	if _, unit, _, _ := cutQuantity(written); unit == "" {
		written += "h"
	}
	length, ok := parseDuration(written)
	if !ok {
		return 0, mustBe(node, "a number of hours from 0 to %d", maxDuration/time.Hour)
	}
	return length, nil
}

func parseSize(text string) (float64, bool) {
	number, name, rest, ok := cutQuantity(text)
	unit := map[string]float64{
		"": 1, "b": 1,
		"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": kib, "mib": mib, "gib": gib, "tib": tib,
	}[strings.ToLower(name)]
	fractionOfByte := unit == 1 && strings.Contains(text, ".")
	return math.Round(number * unit), ok && rest == "" && unit != 0 && !fractionOfByte
}

func formatSize(bytes int64) string {
	switch {
	case bytes >= tib:
		return fmt.Sprintf("%dTiB", bytes/tib)
	case bytes >= mib:
		return fmt.Sprintf("%dMiB", bytes/mib)
	default:
		return fmt.Sprintf("%dKiB", bytes/kib)
	}
}

func size(least, most int64) valueType[int64] {
	name := "size from " + formatSize(least) + " to " + formatSize(most)
	return takes(name, func(node *yamlvalue.Node) (int64, error) {
		bytes, ok := parseSize(numberText(node))
		if !ok || bytes < float64(least) || bytes > float64(most) {
			return 0, mustBe(node, "a %s (bytes, or a number with KB, MB, GB, KiB, MiB or GiB)", name)
		}
		return int64(bytes), nil
	})
}
