package config

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

const (
	maxPort     = 65535
	maxHostName = 253
	maxMasters  = 64
)

func listenHost(node *yamlvalue.Node) (string, error) {
	if node.Value == value.Text("") {
		return "", nil
	}
	host, port, ok := splitAddress(addressText(node))
	if !ok || port != 0 {
		return "", mustBe(node, "an IP address or a host name, without a port")
	}
	return host, nil
}

func addresses() valueType[[]string] {
	const one = "host name, IP address, HOST:PORT or '[IPV6]:PORT'"
	return takes(one+"; or a "+upTo(maxMasters, "of them"), masterAddresses)
}

// masterAddresses reads one address or a list, as they are written.
func masterAddresses(node *yamlvalue.Node) (addresses []string, err error) {
	items := node.Items
	if len(items) == 0 {
		items = []*yamlvalue.Node{node}
	}
	if len(items) > maxMasters {
		return nil, fmt.Errorf("must name at most %d masters", maxMasters)
	}
	for _, item := range items {
		address := addressText(item)
		if _, _, ok := splitAddress(address); !ok {
			return nil, mustBe(item, "a host name, an IP address, HOST:PORT or '[IPV6]:PORT'")
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// withPorts returns addresses in the form that net.Dial takes, with fallback for those that have no port.
func withPorts(addresses []string, fallback int) (dialable []string) {
	for _, address := range addresses {
		host, port, _ := splitAddress(address)
		dialable = append(dialable, net.JoinHostPort(host, strconv.Itoa(cmp.Or(port, fallback))))
	}
	return dialable
}

// addressText also takes a list of one, which is what YAML makes of [fd00::1].
func addressText(node *yamlvalue.Node) string {
	if len(node.Items) == 1 {
		node = node.Items[0]
	}
	return strings.TrimSpace(node.Text)
}

// splitAddress returns the host without brackets, and 0 if there is no port.
func splitAddress(address string) (host string, port int, ok bool) {
	if strings.HasPrefix(address, "[") && strings.HasSuffix(address, "]") {
		host = address[1 : len(address)-1]
		return host, 0, isIP(host)
	}
	if isIP(address) || isHostName(address) {
		return address, 0, true
	}
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, false
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	return host, int(number), err == nil && number != 0 && (isIP(host) || isHostName(host))
}

func isIP(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && (address.Zone() == "" || isLabel(strings.ReplaceAll(address.Zone(), ".", "")))
}

func isHostName(text string) bool {
	text = strings.TrimSuffix(text, ".")
	// Digits and dots alone are a mistyped address.
	if len(text) > maxHostName || strings.Trim(text, "0123456789.") == "" {
		return false
	}
	for label := range strings.SplitSeq(text, ".") {
		if !isLabel(label) {
			return false
		}
	}
	return true
}

func isLabel(text string) bool {
	isOther := func(char rune) bool { return !isNameCharacter(char) }
	return text != "" && text[0] != '-' && !strings.ContainsFunc(text, isOther)
}

func isNameCharacter(char rune) bool {
	return char == '-' || char == '_' ||
		('0' <= char && char <= '9') || ('a' <= char && char <= 'z') || ('A' <= char && char <= 'Z')
}
