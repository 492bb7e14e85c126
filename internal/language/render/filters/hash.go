package filters

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"

	"brine/internal/module/hashutil/digest"
	"brine/internal/value"
)

// uuidNamespace is Salt's, so that the same text gives the same UUID.
const uuidNamespace = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"

type hmacArgs struct {
	Message string `arg:"string,required"`
	Secret  string `arg:"shared_secret,required"`
}

type checkHMACArgs struct {
	hmacArgs
	Challenge string `arg:"challenge_hmac,required"`
}

func hashFilters() table {
	filters := []declared{
		pure("hmac_compute", func(args *hmacArgs) (value.Value, error) {
			return digest.HMAC(args.Message, args.Secret), nil
		}),
		pure("hmac", func(args *checkHMACArgs) (value.Value, error) {
			return digest.HasHMAC(args.Message, args.Secret, args.Challenge), nil
		}),
		pure("uuid", nameUUID),
		pure("base64_decode", func(args *textArgs) (value.Value, error) { return digest.DecodeBase64(args.Text) }),
		pure("base64_encode", func(args *textArgs) (value.Value, error) {
			return value.Text(base64.StdEncoding.EncodeToString([]byte(args.Text))), nil
		}),
	}
	for _, algorithm := range []string{"md5", "sha1", "sha256", "sha512"} {
		hash := func(args *textArgs) (value.Value, error) { return digest.Hex(algorithm, args.Text) }
		filters = append(filters, pure(algorithm, hash))
	}
	return tableOf(filters...)
}

// nameUUID gives a UUID of version 5.
func nameUUID(args *textArgs) (value.Value, error) {
	sum := sha1.Sum([]byte(uuidNamespace + args.Text))
	sum[6], sum[8] = sum[6]&0x0f|0x50, sum[8]&0x3f|0x80
	return value.Text(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])), nil
}
