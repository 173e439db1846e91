package options

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
)

// Parse reads options from config, then from the environment, then from their
// defaults. config holds JSON values; since some SDKs send every value as text,
// JSON inside a string is accepted too. Keys that are not options are ignored.
func Parse(config map[string]any, getenv func(string) string) (Options, error) {
	var o Options
	err := fill(reflect.ValueOf(&o).Elem(), Declarations(), config, getenv)
	if err == nil && o.DefaultTimeoutSeconds == 0 {
		err = errors.New("defaultTimeoutSeconds: no operation can finish in 0 seconds; to not wait, set skipAwait")
	}
	return o, err
}

func fill(target reflect.Value, declared []Declaration, config map[string]any, getenv func(string) string) error {
	for i, d := range declared {
		source, text := d.Name, asText(config[d.Name])
		if text == "" && d.Env != "" {
			source, text = d.Env, getenv(d.Env)
		}
		if err := set(target.Field(i), d, cmp.Or(text, d.Default), getenv); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	return nil
}

func asText(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	return string(encoded)
}

func set(field reflect.Value, d Declaration, text string, getenv func(string) string) error {
	switch d.Type {
	case String:
		field.SetString(text)
	case Boolean:
		field.SetBool(text == "true") // stacks rely on "True" or "1" leaving an option off
	case Integer:
		n, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 31)
		if err != nil {
			return fmt.Errorf("%q is not a whole number, zero or more", text)
		}
		field.SetInt(int64(n))
	case Number:
		n, err := strconv.ParseFloat(cmp.Or(text, "0"), 64)
		if err != nil {
			return fmt.Errorf("%q is not a number", text)
		}
		field.SetFloat(n)
	case Object:
		var nested map[string]any
		if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &nested); err != nil {
			return errors.New("not a JSON object")
		}
		return fill(field, d.Fields, nested, getenv)
	}
	return nil
}
