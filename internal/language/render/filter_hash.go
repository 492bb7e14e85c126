package render

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"

	"brine/internal/function"
	"brine/internal/module/hashutil/digest"
	"brine/internal/value"
)

// uuidNamespace is Salt's, so that the same text gives the same UUID.
const uuidNamespace = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"

func hashFilters() filterTable {
	message, secret := required("string", function.Text, ""), required("shared_secret", function.Text, "")
	functions := []filterFunction{
		define("hmac_compute", "", pure(func(args function.Args) (value.Value, error) {
			return digest.HMAC(args.Text("string"), args.Text("shared_secret")), nil
		}), message, secret),
		define("hmac", "", pure(func(args function.Args) (value.Value, error) {
			return digest.HasHMAC(args.Text("string"), args.Text("shared_secret"), args.Text("challenge_hmac")), nil
		}), message, secret, required("challenge_hmac", function.Text, "")),
		onText("uuid", pure(nameUUID)),
		onText("base64_decode", pure(func(args function.Args) (value.Value, error) { return digest.DecodeBase64(args.Text("value")) })),
		onText("base64_encode", pure(func(args function.Args) (value.Value, error) {
			return value.Text(base64.StdEncoding.EncodeToString([]byte(args.Text("value")))), nil
		})),
	}
	for _, algorithm := range []string{"md5", "sha1", "sha256", "sha512"} {
		functions = append(functions,
			onText(algorithm, pure(func(args function.Args) (value.Value, error) { return digest.Hex(algorithm, args.Text("value")) })))
	}
	return tableOf(functions...)
}

// nameUUID gives a UUID of version 5.
func nameUUID(args function.Args) (value.Value, error) {
	sum := sha1.Sum([]byte(uuidNamespace + args.Text("value")))
	sum[6], sum[8] = sum[6]&0x0f|0x50, sum[8]&0x3f|0x80
	return value.Text(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])), nil
}
