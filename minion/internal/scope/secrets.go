package scope

import (
	"context"
	"slices"

	"brine/internal/config"
	"brine/internal/value"
	"brine/minion/internal/fileclient"
	"brine/proto"
)

// learning wraps master, to note the secrets of each pillar before anything else can see it.
func (o *Opener) learning(master fileclient.Server) fileclient.Server {
	return func(ctx context.Context, request proto.Message) (proto.Message, error) {
		reply, err := master(ctx, request)
		if fetched, isPillar := reply.(*proto.Pillar); isPillar {
			o.learn(fetched)
		}
		return reply, err
	}
}

// learn ignores a pillar that cannot be read. The code that uses the pillar reports that.
func (o *Opener) learn(fetched *proto.Pillar) {
	data, err := unpackMap(fetched.Data)
	if err != nil {
		return
	}
	keys := slices.Clone(o.Config().SecretKeys)
	settings, _ := unpackMap(fetched.Settings)
	added, _ := settings.Get(config.SecretKeysSetting)
	if terms, isList := added.(*value.List); isList {
		for _, term := range terms.Items {
			keys = append(keys, value.Str(term))
		}
	}
	o.Secrets.Learn(keys, data)
}
