package store

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// The fleet's records are rows too, of kinds that no table has.
const (
	keysKind    TableName = "fleet/keys"
	minionsKind TableName = "fleet/minions"
	grainsKind  TableName = "fleet/grains"
	tokensKind  TableName = "fleet/tokens"
)

type rowName struct {
	kind TableName
	key  string
}

// rowChanges has the final data of each changed row, which is nil for a deletion.
type rowChanges map[rowName][]byte

// keysUpTo returns the upper bound for a range query on the keys that have a prefix.
func keysUpTo(prefix string) []byte {
	return append([]byte(prefix), bytes.Repeat([]byte{0xff}, MaxRowKey)...)
}

func unmarshal[Record any](data []byte) (record Record, err error) {
	if err := msgpack.Unmarshal(data, &record); err != nil {
		return record, fmt.Errorf("the database has a damaged %T: %w", record, err)
	}
	return record, nil
}

// foldRows works out what a batch makes of each row.
func (s *session) foldRows(batch *Batch) (rowChanges, error) {
	changes := rowChanges{}
	if len(batch.DeleteKeys) > 0 {
		for _, table := range ownedTables() {
			var key []byte
			s.each([]any{&key}, func() error {
				changes[rowName{table, string(key)}] = nil
				return nil
			}, `SELECT key FROM unnest($2::bytea[]) id, LATERAL (
				SELECT key FROM brine_rows WHERE kind = $1 AND key BETWEEN id || '/' AND id || $3::bytea OFFSET 0) owned`,
				table, asBytes(batch.DeleteKeys), keysUpTo(OwnedBy("")))
		}
	}
	if len(batch.Tokens)+len(batch.SpendTokens)+len(batch.DeleteTokens) > 0 {
		s.lock("tokens")
	}
	for _, hash := range batch.SpendTokens {
		var data []byte
		s.each([]any{&data}, func() error {
			changes[rowName{tokensKind, string(hash[:])}] = data
			return nil
		}, `SELECT data FROM brine_rows WHERE kind = $1 AND key = $2`, tokensKind, hash[:])
	}
	if len(batch.DeleteKeys)+len(batch.SpendTokens) > 0 {
		if err := s.flush(); err != nil {
			return nil, err
		}
	}
	return changes, changes.add(batch)
}

func (c rowChanges) add(batch *Batch) error {
	for _, id := range batch.DeleteKeys {
		for _, kind := range []TableName{keysKind, minionsKind, grainsKind} {
			c[rowName{kind, string(id)}] = nil
		}
	}
	for _, key := range batch.Keys {
		c[rowName{keysKind, string(key.ID)}] = marshal(&key)
	}
	for _, minion := range batch.Minions {
		c[rowName{minionsKind, string(minion.ID)}] = marshal(&minion)
	}
	for _, grains := range batch.Grains {
		c[rowName{grainsKind, string(grains.ID)}] = marshal(&grains)
	}
	for _, token := range batch.Tokens {
		c[rowName{tokensKind, string(token.Hash[:])}] = marshal(&token)
	}
	for _, hash := range batch.SpendTokens {
		name := rowName{tokensKind, string(hash[:])}
		if c[name] == nil {
			return fmt.Errorf("a join token: %w", ErrNotFound)
		}
		token, err := unmarshal[Token](c[name])
		if err != nil {
			return err
		}
		token.UsesLeft--
		c[name] = marshal(&token)
	}
	for _, hash := range batch.DeleteTokens {
		c[rowName{tokensKind, string(hash[:])}] = nil
	}
	for _, row := range batch.Rows {
		c[rowName{row.Table, row.Key}] = row.Data
	}
	return nil
}

// writeRows first writes even the rows that it deletes, so that every transaction locks rows in one order.
func (s *session) writeRows(changes rowChanges) error {
	names := slices.SortedFunc(maps.Keys(changes), func(a, b rowName) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.key, b.key))
	})
	for len(names) > 0 {
		var keys, values, deleted [][]byte
		kind, size := names[0].kind, 0
		for ; len(names) > 0 && names[0].kind == kind && size < tripBytes; names = names[1:] {
			key, data := []byte(names[0].key), changes[names[0]]
			if data == nil {
				deleted = append(deleted, key)
			}
			keys, values, size = append(keys, key), append(values, data), size+len(key)+len(data)
		}
		s.do(`INSERT INTO brine_rows SELECT $1, key, coalesce(data, '')
			FROM unnest($2::bytea[], $3::bytea[]) changed (key, data)
			ON CONFLICT (kind, key) DO UPDATE SET data = excluded.data`, kind, keys, values)
		if deleted != nil {
			s.do(`DELETE FROM brine_rows WHERE ctid = ANY (ARRAY (
				SELECT (SELECT ctid FROM brine_rows WHERE kind = $1 AND key = gone) FROM unnest($2::bytea[]) gone))`, kind, deleted)
		}
		if err := s.spill(size); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) writeAudit(batch *Batch) {
	if len(batch.Audit) == 0 {
		return
	}
	var numbers []int64
	var times []time.Time
	var records [][]byte
	for _, record := range batch.Audit {
		numbers, times, records = append(numbers, record.Number), append(times, record.Time), append(records, record.encode())
	}
	if batch.copied == nil {
		s.do(`INSERT INTO brine_audit (at, data) SELECT * FROM unnest($1::timestamptz[], $2::bytea[])`, times, records)
		return
	}
	s.do(`INSERT INTO brine_audit SELECT * FROM unnest($1::bigint[], $2::timestamptz[], $3::bytea[])`,
		numbers, times, records)
	s.do(`SELECT setval(pg_get_serial_sequence('brine_audit', 'number'), max(number)) FROM brine_audit`)
}

// Fleet implements Store.
func (p *Postgres) Fleet() (Fleet, error) {
	return read(p, func(s *session, fleet *Fleet) {
		var kind TableName
		var data []byte
		s.each([]any{&kind, &data}, func() error {
			switch kind {
			case keysKind:
				return appendRecord(&fleet.Keys, data)
			case minionsKind:
				return appendRecord(&fleet.Minions, data)
			case grainsKind:
				return appendRecord(&fleet.Grains, data)
			}
			return appendRecord(&fleet.Tokens, data)
		}, `SELECT kind, data FROM brine_rows WHERE kind IN ($1, $2, $3, $4) ORDER BY kind, key`,
			keysKind, minionsKind, grainsKind, tokensKind)
	})
}

func appendRecord[Record any](records *[]Record, data []byte) error {
	record, err := unmarshal[Record](data)
	*records = append(*records, record)
	return err
}

// Row implements Store.
func (p *Postgres) Row(table TableName, key string) ([]byte, error) {
	data, err := read(p, func(s *session, data *[]byte) {
		s.get(data, `SELECT data FROM brine_rows WHERE kind = $1 AND key = $2`, table, []byte(key))
	})
	if err == nil && data == nil {
		return nil, ErrNotFound
	}
	return data, err
}

// Rows implements Store.
func (p *Postgres) Rows(table TableName, prefix string) ([]Row, error) {
	return read(p, func(s *session, rows *[]Row) {
		var key, data []byte
		s.each([]any{&key, &data}, func() error {
			*rows = append(*rows, Row{Table: table, Key: string(key), Data: data})
			return nil
		}, `SELECT key, data FROM brine_rows WHERE kind = $1 AND key BETWEEN $2 AND $3 ORDER BY key`,
			table, []byte(prefix), keysUpTo(prefix))
	})
}

// Audit implements Store.
func (p *Postgres) Audit(before int64, limit int) ([]Audit, error) {
	return read(p, func(s *session, records *[]Audit) {
		var number int64
		var data []byte
		s.each([]any{&number, &data}, func() error {
			record, err := decodeAudit(number, data)
			*records = append(*records, record)
			return err
		}, `SELECT number, data FROM (
				SELECT number, data, sum(length(data)) OVER (ORDER BY number DESC) - length(data) AS before FROM (
					SELECT number, data FROM brine_audit WHERE number < $1 ORDER BY number DESC LIMIT $2) page) sized
			WHERE before < $3 ORDER BY number DESC`, before, min(max(limit, 0), pruneAudits), pageBytes)
	})
}
