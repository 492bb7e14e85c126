package api

import (
	"crypto/sha256"
	"crypto/x509"

	"brine/proto"
)

// CertificateFinger names a certificate by its key, which outlasts a renewal.
func CertificateFinger(certificate *x509.Certificate) string {
	return proto.Fingerprint(sha256.Sum256(certificate.RawSubjectPublicKeyInfo)).String()
}
