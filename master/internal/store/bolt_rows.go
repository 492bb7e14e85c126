package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"brine/internal/platform/boltdb"
)

// pruneAudits bounds the work of one PruneAudit.
const pruneAudits = 4096

func rowKey(table TableName, key string) []byte { return []byte(string(table) + "\x00" + key) }

func (t boltTx) writeRows(batch *Batch) error {
	var errs []error
	rows, audit := t.bucket(rowsBucket), t.bucket(auditBucket)
	for _, row := range batch.Rows {
		if row.Data == nil {
			errs = append(errs, rows.Delete(rowKey(row.Table, row.Key)))
		} else {
			errs = append(errs, rows.Put(rowKey(row.Table, row.Key), boltdb.WithSum(row.Data)))
		}
	}
	audit.FillPercent = appendFill
	for i := range batch.Audit {
		number, err := audit.NextSequence()
		if batch.copied != nil {
			last := number - 1
			number = uint64(batch.Audit[i].Number)
			errs = append(errs, audit.SetSequence(max(last, number)))
		}
		errs = append(errs, err, audit.Put(binary.BigEndian.AppendUint64(nil, number),
			boltdb.WithSum(batch.Audit[i].encode())))
	}
	return errors.Join(errs...)
}

// Row implements Store.
func (b *Bolt) Row(table TableName, key string) ([]byte, error) {
	return view(b, func(t boltTx) ([]byte, error) {
		if data := t.bucket(rowsBucket).Get(rowKey(table, key)); data != nil {
			return t.db.Checked(slices.Clone(data))
		}
		return nil, ErrNotFound
	})
}

// Rows implements Store.
func (b *Bolt) Rows(table TableName, prefix string) ([]Row, error) {
	return view(b, func(t boltTx) (rows []Row, err error) {
		start, cursor := rowKey(table, prefix), t.bucket(rowsBucket).Cursor()
		for key, data := cursor.Seek(start); bytes.HasPrefix(key, start); key, data = cursor.Next() {
			row, err := t.row(table, key, data)
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
		return rows, nil
	})
}

func (t boltTx) row(table TableName, key, stored []byte) (Row, error) {
	data, err := t.db.Checked(stored)
	return Row{Table: table, Key: string(key[len(table)+1:]), Data: slices.Clone(data)}, err
}

func (b *Bolt) tables() ([]TableName, error) {
	return view(b, func(t boltTx) (tables []TableName, err error) {
		cursor := t.bucket(rowsBucket).Cursor()
		for key, _ := cursor.First(); key != nil; {
			table, _, _ := bytes.Cut(key, []byte{0})
			tables = append(tables, TableName(table))
			key, _ = cursor.Seek([]byte(string(table) + "\x01"))
		}
		return tables, nil
	})
}

func (t boltTx) audit(key, data []byte) (Audit, error) {
	data, err := t.db.Checked(data)
	if err != nil {
		return Audit{}, err
	}
	record, err := decodeAudit(int64(binary.BigEndian.Uint64(key)), data)
	if err != nil {
		return record, t.db.Damage(err)
	}
	return record, nil
}

// Audit implements Store.
func (b *Bolt) Audit(before int64, limit int) ([]Audit, error) {
	return view(b, func(t boltTx) (records []Audit, err error) {
		cursor := t.bucket(auditBucket).Cursor()
		var data []byte
		key, _ := cursor.Seek(binary.BigEndian.AppendUint64(nil, uint64(before)))
		if key == nil {
			key, data = cursor.Last()
		} else {
			key, data = cursor.Prev()
		}
		for size := 0; key != nil && len(records) < limit && size < pageBytes; key, data = cursor.Prev() {
			record, err := t.audit(key, data)
			if err != nil {
				return nil, err
			}
			records, size = append(records, record), size+len(data)
		}
		return records, nil
	})
}

// PruneAudit implements Store.
func (b *Bolt) PruneAudit(cutoff time.Time) (pruned int, err error) {
	old, err := view(b, func(t boltTx) (old [][]byte, err error) {
		cursor := t.bucket(auditBucket).Cursor()
		for key, data := cursor.First(); key != nil && len(old) < pruneAudits; key, data = cursor.Next() {
			if record, err := t.audit(key, data); err != nil || !record.Time.Before(cutoff) {
				return old, err
			}
			old = append(old, slices.Clone(key))
		}
		return old, nil
	})
	if err != nil || len(old) == 0 {
		return 0, err
	}
	return len(old), b.db.Write(func(tx *bolt.Tx) error {
		for _, key := range old {
			if err := tx.Bucket([]byte(auditBucket)).Delete(key); err != nil {
				return err
			}
		}
		return nil
	})
}
