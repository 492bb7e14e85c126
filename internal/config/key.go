package config

import (
	"reflect"
	"slices"

	"brine/internal/language/yamlvalue"
)

// Key is what the reference and the sample files say of a key. The texts are Markdown,
// with links relative to docs/reference.
type Key struct {
	Name string
	// Takes names the type and its limits. newKey fills it in.
	Takes string
	Help  string
	// Default is a scalar, written as in a file. It is read like one, so it is also the default that the daemon uses.
	Default string
	// Unset says what holds if a key without a Default is left out. It may be empty.
	Unset string
	// Example is a value for the sample file, for a key without a Default. It starts with a newline if it is a block.
	Example string
	// NeedsRestart is set if a reload does not apply a change.
	NeedsRestart bool
}

// key is one row of a daemon's table. Where two keys share a field, the later row wins.
type key struct {
	Key
	// isMap marks a key whose entries add up over the files of the .d folder.
	isMap bool
	// field points to what set fills in.
	field any
	set   func(*yamlvalue.Node) error
}

// section is some keys that the reference lists together.
type section struct {
	title, intro string
	keys         []key
}

// reader checks a key's value. Its error is worded to follow the key's name, as in "must be true or false".
type reader[T any] func(*yamlvalue.Node) (T, error)

// valueType is a reader, with the words by which the reference describes what it takes.
type valueType[T any] struct {
	name string
	read reader[T]
}

func takes[T any](name string, read reader[T]) valueType[T] { return valueType[T]{name, read} }

func newKey[T any](field *T, kind valueType[T], about Key) key {
	about.Takes = kind.name
	return key{Key: about, field: field, set: func(node *yamlvalue.Node) (err error) {
		*field, err = kind.read(node)
		return err
	}}
}

func newMapKey[T any](field *T, read reader[T], about Key) key {
	row := newKey(field, takes("map", read), about)
	row.isMap = true
	return row
}

// member is a key that the reference does not list by itself, such as listen inside api.
func member[T any](name string, field *T, read reader[T]) key {
	return newKey(field, takes("", read), Key{Name: name})
}

func keysOf(sections ...section) []key {
	lists := make([][]key, len(sections))
	for i, section := range sections {
		lists[i] = section.keys
	}
	return slices.Concat(lists...)
}

// setDefaults panics on a default that its own key refuses, which any test of the package then shows.
func setDefaults(keys []key) {
	for _, row := range keys {
		if row.Default == "" {
			continue
		}
		node := &yamlvalue.Node{Value: yamlvalue.Scalar(row.Default), Text: row.Default, Plain: true}
		if err := row.set(node); err != nil {
			panic("the default of " + row.Name + " " + err.Error())
		}
	}
}

func names(keys []key) []string {
	all := make([]string, len(keys))
	for i, row := range keys {
		all[i] = row.Name
	}
	return all
}

// indexOf returns -1 if there is no such key.
func indexOf(keys []key, name string) int {
	return slices.IndexFunc(keys, func(row key) bool { return row.Name == name })
}

// needRestart takes the keys of two configurations of one daemon. For each key that a reload does not apply,
// it says whether they differ.
func needRestart(running, next []key) map[string]bool {
	differs := map[string]bool{}
	for i, row := range running {
		if row.NeedsRestart {
			differs[row.Name] = !reflect.DeepEqual(row.field, next[i].field)
		}
	}
	return differs
}
