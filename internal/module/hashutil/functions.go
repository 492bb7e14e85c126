// Package hashutil has the functions that hash, sign and encode a text.
package hashutil

import (
	"context"
	"encoding/base64"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/language/yamlwriter"
	"brine/internal/module/hashutil/digest"
	"brine/internal/value"
)

// Functions returns the module's functions.
func Functions() render.Functions {
	return render.Functions{
		hashWith("md5"), hashWith("sha256"), hashWith("sha512"),
		onText("base64_b64encode", "Encode a text as base64, on one line.", "hello", encode),
		onText("base64_encodestring", "Encode a text as base64, in lines of 76 characters.", "hello", encodeLines),
		onText("base64_b64decode", "Decode base64.", "aGVsbG8=", digest.DecodeBase64),
		onText("base64_decodestring", "Decode base64.", "aGVsbG8=", digest.DecodeBase64),
		function.Define(function.Spec{
			Name: "hashutil.digest", Help: "Return the hash of a text, in hex.",
			Example: "hello sha256", Traits: function.ReadOnly,
		}, hash),
		function.Define(function.Spec{
			Name: "hashutil.hmac_compute", Help: "Return the HMAC-SHA256 of a message, in hex.",
			Example: "hello key", Traits: function.ReadOnly,
		}, computeHMAC),
		function.Define(function.Spec{
			Name: "hashutil.hmac_signature", Help: "Say whether a message has an HMAC-SHA256.",
			Example: "hello key kwezuRXvtRcf8U2MtV+8x5jGwO8UVtZt7RpqpyOli3s=", Traits: function.ReadOnly,
		}, checkHMAC),
	}
}

type textArgs struct {
	Text string `arg:"instr,required" help:"The text."`
}

func onText(name, help, example string, change func(string) (value.Value, error)) render.Function {
	spec := function.Spec{Name: "hashutil." + name, Help: help, Example: example, Traits: function.ReadOnly}
	return function.Define(spec, func(_ context.Context, _ *render.Scope, args *textArgs) (value.Value, error) {
		return change(args.Text)
	})
}

func hashWith(algorithm string) render.Function {
	return onText(algorithm+"_digest", "Return the "+algorithm+" hash of a text, in hex.", "hello",
		func(text string) (value.Value, error) { return digest.Hex(algorithm, text) })
}

func encode(text string) (value.Value, error) {
	return value.Text(base64.StdEncoding.EncodeToString([]byte(text))), nil
}

func encodeLines(text string) (value.Value, error) {
	return value.Text(yamlwriter.Base64Lines(text)), nil
}

type hashArgs struct {
	textArgs
	Checksum string `arg:"checksum" default:"md5" help:"md5, sha1, sha256 or sha512."`
}

func hash(_ context.Context, _ *render.Scope, args *hashArgs) (value.Value, error) {
	return digest.Hex(args.Checksum, args.Text)
}

type hmacArgs struct {
	Message string `arg:"string,required" help:"The message."`
	Key     string `arg:"shared_secret,required,secret" help:"The key."`
}

func computeHMAC(_ context.Context, _ *render.Scope, args *hmacArgs) (value.Value, error) {
	return digest.HMAC(args.Message, args.Key), nil
}

type signatureArgs struct {
	hmacArgs
	Challenge string `arg:"challenge_hmac,required,secret" help:"The HMAC, in base64."`
}

func checkHMAC(_ context.Context, _ *render.Scope, args *signatureArgs) (value.Value, error) {
	return digest.HasHMAC(args.Message, args.Key, args.Challenge), nil
}
