// Package schema holds the provider's Pulumi schema.
//
// It is generated from the OpenAPI definitions that the Kubernetes project
// publishes, and its descriptions of kinds and fields are that project's text
// (copyright The Kubernetes Authors, Apache License 2.0).
//
// Only the compressed form is committed. To read changes to it in git diff:
//
//	git config diff.schema.textconv 'show() { gzip -dc "$1" | jq .; }; show'
package schema

import (
	"compress/gzip"
	_ "embed"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
)

//go:generate go run ./gen

//go:embed schema.json.gz
var compressed string

// JSON returns the schema as compact JSON. It has no version: Pulumi fills in
// the plugin's. Each call decompresses it anew, so that it takes no memory in
// the many runs that never ask for it.
func JSON() (string, error) {
	reader, err := gzip.NewReader(strings.NewReader(compressed))
	if err != nil {
		return "", fmt.Errorf("opening the embedded schema: %w", err)
	}
	var text strings.Builder
	text.Grow(uncompressedSize())
	if _, err := io.Copy(&text, reader); err != nil { //nolint:gosec // our own data
		return "", fmt.Errorf("reading the embedded schema: %w", err)
	}
	return text.String(), nil
}

// uncompressedSize reads the length that ends a gzip stream. Growing the buffer
// step by step instead would allocate several times the schema's size.
func uncompressedSize() int {
	return int(binary.LittleEndian.Uint32([]byte(compressed[len(compressed)-4:])))
}
