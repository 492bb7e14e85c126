package render

import (
	"context"
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strings"
	"unicode"

	"brine/internal/function"
	"brine/internal/language/yamlwriter"
	"brine/internal/value"
)

func hashFunctions() []Function {
	input := required("instr", function.Text, "The text.")
	message, secret := required("string", function.Text, "The message."), required("shared_secret", function.Text, "The key.")
	onText := func(name, help string, change func(string) (value.Value, error)) Function {
		return define("hashutil."+name, help, func(_ context.Context, _ *Scope, args function.Args) (value.Value, error) {
			return change(args.Text("instr"))
		}, input)
	}
	digestOf := func(algorithm string) Function {
		return onText(algorithm+"_digest", "Return the "+algorithm+" hash of a text, in hex.",
			func(text string) (value.Value, error) { return digest(algorithm, text) })
	}
	return []Function{
		digestOf("md5"), digestOf("sha256"), digestOf("sha512"),
		define("hashutil.digest", "Return the hash of a text, in hex.", hashutilDigest, input,
			optional("checksum", function.Text, value.Text("md5"), "md5, sha1, sha256 or sha512.")),
		onText("base64_b64encode", "Encode a text as base64, on one line.", func(text string) (value.Value, error) {
			return value.Text(base64.StdEncoding.EncodeToString([]byte(text))), nil
		}),
		onText("base64_encodestring", "Encode a text as base64, in lines of 76 characters.", func(text string) (value.Value, error) {
			return value.Text(yamlwriter.Base64Lines(text)), nil
		}),
		onText("base64_b64decode", "Decode base64.", decodeBase64),
		onText("base64_decodestring", "Decode base64.", decodeBase64),
		define("hashutil.hmac_compute", "Return the HMAC-SHA256 of a message, in hex.", computeHMAC, message, secret),
		define("hashutil.hmac_signature", "Say whether a message has an HMAC-SHA256.", checkHMAC, message, secret,
			required("challenge_hmac", function.Text, "The HMAC, in base64.")),
	}
}

func digest(algorithm, text string) (value.Value, error) {
	start := map[string]func() hash.Hash{"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}[algorithm]
	if start == nil {
		return nil, fmt.Errorf("%.40q is not a hash; use md5, sha1, sha256 or sha512", algorithm)
	}
	state := start()
	state.Write([]byte(text))
	return value.Text(hex.EncodeToString(state.Sum(nil))), nil
}

func hashutilDigest(_ context.Context, _ *Scope, args function.Args) (value.Value, error) {
	return digest(args.Text("checksum"), args.Text("instr"))
}

func decodeBase64(text string) (value.Value, error) {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.FieldsFunc(text, unicode.IsSpace), ""))
	if err != nil {
		return nil, errors.New("the text is not base64 with padding")
	}
	return value.TextOrBytes(string(data)), nil
}

func sumHMAC(args function.Args) []byte {
	state := hmac.New(sha256.New, []byte(args.Text("shared_secret")))
	state.Write([]byte(args.Text("string")))
	return state.Sum(nil)
}

func computeHMAC(_ context.Context, _ *Scope, args function.Args) (value.Value, error) {
	return value.Text(hex.EncodeToString(sumHMAC(args))), nil
}

func checkHMAC(_ context.Context, _ *Scope, args function.Args) (value.Value, error) {
	return value.Bool(hmac.Equal(base64.StdEncoding.AppendEncode(nil, sumHMAC(args)), []byte(args.Text("challenge_hmac")))), nil
}
