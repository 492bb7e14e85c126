package config

import (
	"fmt"
	"strings"
	"unicode"

	"brine/internal/language/yamlvalue"
	"brine/internal/secret"
)

// SecretKeysSetting is the key that adds to the terms that name a secret. The master sends its own with each pillar.
const SecretKeysSetting = "secret_keys"

const maxSecretKeys = 1000

func secretKeys(node *yamlvalue.Node) (secret.Keys, error) {
	terms, ok := texts(node)
	if !ok || len(terms) > maxSecretKeys {
		return nil, fmt.Errorf("must be a list of up to %d words, such as [license, connection_string]", maxSecretKeys)
	}
	for _, term := range terms {
		if len(term) > secret.MaxTermBytes || !strings.ContainsFunc(term, unicode.IsLetter) ||
			strings.ContainsAny(term, "*?[") {
			return nil, fmt.Errorf("has %.40q, which is no word of up to %d bytes: write license to find app_license "+
				"and license_file too, without a pattern", term, secret.MaxTermBytes)
		}
	}
	return terms, nil
}
