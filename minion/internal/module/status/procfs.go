package status

import (
	"math"
	"strconv"
	"strings"

	"brine/internal/value"
)

func parseMeminfo(content string) *value.Map {
	figures := value.NewMap()
	for line := range strings.Lines(content) {
		name, rest, _ := strings.Cut(line, ":")
		if fields := strings.Fields(rest); len(fields) > 0 {
			figure := value.NewMap().Set("value", value.TextOrBytes(fields[0]))
			if len(fields) > 1 {
				figure.Set("unit", value.TextOrBytes(fields[1]))
			}
			figures.Put(value.TextOrBytes(name), figure)
		}
	}
	return figures
}

func parseCPUInfo(content string) *value.Map {
	facts := value.NewMap()
	for line := range strings.Lines(content) {
		name, fact, found := strings.Cut(line, ":")
		if name = strings.TrimSpace(name); name == "flags" {
			facts.Set(name, value.TextList(strings.Fields(fact)))
		} else if found {
			facts.Put(value.TextOrBytes(name), value.TextOrBytes(strings.TrimSpace(fact)))
		}
	}
	return facts
}

func count(number uint64) value.Value { return value.Int(min(number, math.MaxInt64)) }

func counters(words []string) value.Value {
	list := value.NewList()
	for _, word := range words {
		list.Items = append(list.Items, counter(word))
	}
	return list
}

func counter(word string) value.Value {
	if number, err := strconv.ParseUint(word, 10, 64); err == nil {
		return count(number)
	}
	return value.TextOrBytes(word)
}

// withCounters sets each of the names, which have spaces between, to its word.
func withCounters(counters *value.Map, names string, words []string) *value.Map {
	for i, name := range strings.Fields(names) {
		if i < len(words) {
			counters.Set(name, counter(words[i]))
		}
	}
	return counters
}

func parseCPUStats(content string) *value.Map {
	stats := value.NewMap()
	for line := range strings.Lines(content) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		switch name, words := fields[0], fields[1:]; name {
		case "cpu":
			stats.Set(name, withCounters(value.NewMap(), "user nice system idle iowait irq softirq steal", words))
		case "intr":
			stats.Set(name, value.NewMap().Set("total", counter(words[0])).Set("irqs", counters(words[1:])))
		case "softirq":
			stats.Set(name, value.NewMap().Set("total", counter(words[0])).Set("softirqs", counters(words[1:])))
		default:
			stats.Put(value.TextOrBytes(name), counter(words[0]))
		}
	}
	return stats
}

func parseNetdev(content string) *value.Map {
	const names = "rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast " +
		"tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed"
	devices := value.NewMap()
	for line := range strings.Lines(content) {
		if name, rest, found := strings.Cut(line, ":"); found {
			device := value.TextOrBytes(strings.TrimSpace(name))
			devices.Put(device, withCounters(value.NewMap().Set("iface", device), names, strings.Fields(rest)))
		}
	}
	return devices
}
