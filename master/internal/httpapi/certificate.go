package httpapi

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"brine/internal/config"
	"brine/internal/platform/atomicfile"
)

// Names in the state folder.
const (
	CertificateFile = "api.crt"
	keyFile         = "api.key"
)

const (
	certificateLife = 3650 * 24 * time.Hour
	renewWithin     = 30 * 24 * time.Hour
)

// Certificate returns the configured certificate, or else the master's own. That is made
// again only when it is about to expire or lacks a configured name, and always keeps its key.
func Certificate(settings config.API, stateDir string) (*tls.Certificate, error) {
	if settings.Certificate != "" {
		given, err := tls.LoadX509KeyPair(settings.Certificate, settings.Key)
		if err != nil {
			return nil, fmt.Errorf("api's cert and key must be PEM files that the master can read: %w", err)
		}
		return &given, nil
	}
	path, keyPath := filepath.Join(stateDir, CertificateFile), filepath.Join(stateDir, keyFile)
	names := slices.Clone(settings.Names)
	if host, _, _ := net.SplitHostPort(settings.Listen); host != "" && !net.ParseIP(host).IsUnspecified() {
		names = append(names, host)
	}
	own, err := tls.LoadX509KeyPair(path, keyPath)
	if err == nil && time.Until(own.Leaf.NotAfter) > renewWithin &&
		!slices.ContainsFunc(names, func(name string) bool { return own.Leaf.VerifyHostname(name) != nil }) {
		return &own, nil
	}
	if err = writeCertificate(path, keyPath, names); err == nil {
		own, err = tls.LoadX509KeyPair(path, keyPath)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the API's certificate: %w", err)
	}
	return &own, nil
}

func writeCertificate(path, keyPath string, names []string) error {
	key, err := loadOrCreateKey(keyPath)
	if err != nil {
		return err
	}
	// It is not a CA certificate, so a client that trusts it does so only for these names.
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Brine master"},
		NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(certificateLife),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	names = append(names, "localhost", "127.0.0.1", "::1")
	if host, err := os.Hostname(); err == nil {
		names = append(names, host)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if address := net.ParseIP(name); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: encoded}), 0o644)
}

func loadOrCreateKey(path string) (*ecdsa.PrivateKey, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return createKey(path)
	}
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(data); block != nil {
		if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is damaged: delete it, and have the clients log in again", path)
}

func createKey(path string) (*ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	encoded, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, err
	}
	return key, atomicfile.Write(path, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded}), 0o600)
}
