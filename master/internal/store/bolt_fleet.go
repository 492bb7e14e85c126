package store

import (
	"errors"

	"brine/internal/platform/boltdb"
)

// Fleet implements Store.
func (b *Bolt) Fleet() (Fleet, error) {
	return view(b, func(t boltTx) (fleet Fleet, err error) {
		err = errors.Join(
			readAll(t, keysBucket, &fleet.Keys),
			readAll(t, minionsBucket, &fleet.Minions),
			readAll(t, grainsBucket, &fleet.Grains),
			readAll(t, tokensBucket, &fleet.Tokens),
		)
		return fleet, err
	})
}

func readAll[T any](t boltTx, bucket string, into *[]T) error {
	return t.bucket(bucket).ForEach(func(_, data []byte) error {
		record, err := decode[T](t, data)
		*into = append(*into, record)
		return err
	})
}

func (t boltTx) writeFleet(batch *Batch) error {
	var errs []error
	for _, id := range batch.DeleteKeys {
		for _, bucket := range []string{keysBucket, minionsBucket, grainsBucket} {
			errs = append(errs, t.bucket(bucket).Delete([]byte(id)))
		}
		for _, table := range ownedTables() {
			errs = append(errs, boltdb.DeletePrefix(t.bucket(rowsBucket), rowKey(table, OwnedBy(id))))
		}
	}
	errs = append(errs,
		putAll(t, keysBucket, batch.Keys, func(key *Key) []byte { return []byte(key.ID) }),
		putAll(t, minionsBucket, batch.Minions, func(minion *Minion) []byte { return []byte(minion.ID) }),
		putAll(t, grainsBucket, batch.Grains, func(grains *Grains) []byte { return []byte(grains.ID) }),
		putAll(t, tokensBucket, batch.Tokens, func(token *Token) []byte { return token.Hash[:] }),
	)
	for _, hash := range batch.SpendTokens {
		token, err := decode[Token](t, t.bucket(tokensBucket).Get(hash[:]))
		if err == nil {
			token.UsesLeft--
			_, err = put(t.bucket(tokensBucket), hash[:], &token)
		}
		errs = append(errs, err)
	}
	for _, hash := range batch.DeleteTokens {
		errs = append(errs, t.bucket(tokensBucket).Delete(hash[:]))
	}
	return errors.Join(errs...)
}

func putAll[T any](t boltTx, bucket string, records []T, key func(*T) []byte) error {
	for i := range records {
		if _, err := put(t.bucket(bucket), key(&records[i]), &records[i]); err != nil {
			return err
		}
	}
	return nil
}
