package host

import (
	"errors"
	"strconv"
	"strings"

	"brine/internal/value"
)

// ticksPerSecond is the unit of times in /proc, on every processor that Go supports.
const ticksPerSecond = 100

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
			facts.Set(name, listOf(strings.Fields(fact), value.TextOrBytes))
		} else if found {
			facts.Put(value.TextOrBytes(name), value.TextOrBytes(strings.TrimSpace(fact)))
		}
	}
	return facts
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
			stats.Set(name, value.NewMap().Set("total", counter(words[0])).Set("irqs", listOf(words[1:], counter)))
		case "softirq":
			stats.Set(name, value.NewMap().Set("total", counter(words[0])).Set("softirqs", listOf(words[1:], counter)))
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

func number(word string) float64 {
	parsed, _ := strconv.ParseInt(word, 10, 64)
	return float64(parsed)
}

// parseCPUTimes returns the time of each processor in /proc/stat.
func parseCPUTimes(content string) []cpuTime {
	var times []cpuTime
	for line := range strings.Lines(content) {
		fields := strings.Fields(line)
		if len(fields) < 9 || fields[0] == "cpu" || !strings.HasPrefix(fields[0], "cpu") {
			continue
		}
		spent := cpuTime{idle: number(fields[4]) + number(fields[5])}
		for _, word := range fields[1:9] { // The guest times that follow are part of these.
			spent.total += number(word)
		}
		times = append(times, spent)
	}
	return times
}

// parseProcessStat reads /proc/PID/stat. Its created counts from boot, and its rss is in pages.
func parseProcessStat(content string) (process, error) {
	// The name may hold spaces and parentheses.
	open, end := strings.IndexByte(content, '('), strings.LastIndexByte(content, ')')
	fields := strings.Fields(content[end+1:])
	if open < 0 || end < open || len(fields) < 22 {
		return process{}, errors.New("a process's stat file has an unknown format")
	}
	status := map[string]string{
		"R": "running", "S": "sleeping", "D": "disk-sleep", "T": "stopped", "t": "tracing-stop",
		"Z": "zombie", "X": "dead", "I": "idle", "P": "parked",
	}[fields[0]]
	return process{
		name: content[open+1 : end], status: status, parent: int(number(fields[1])),
		userTime: number(fields[11]) / ticksPerSecond, systemTime: number(fields[12]) / ticksPerSecond,
		nice: int(number(fields[16])), threads: int(number(fields[17])), created: number(fields[19]) / ticksPerSecond,
		vms: uint64(number(fields[20])), rss: uint64(number(fields[21])),
	}, nil
}

// parseMounts reads /proc/self/mounts.
func parseMounts(content string) []mount {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\043`, "#", `\134`, `\`).Replace
	var mounts []mount
	for line := range strings.Lines(content) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), " "); len(fields) >= 4 {
			device, kind := unescape(fields[0]), fields[2]
			remote := strings.Contains(device, ":") && !strings.HasPrefix(device, "/") || strings.HasPrefix(device, "//") ||
				kind == "afs" || kind == "ceph" || kind == "9p"
			mounts = append(mounts, mount{device: device, path: unescape(fields[1]), kind: kind, options: fields[3], remote: remote})
		}
	}
	return mounts
}
