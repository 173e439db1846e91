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
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

//go:generate go run ./gen

//go:embed schema.json.gz
var compressed string

//go:embed metadata.json.gz
var metadata string

// Metadata returns the OpenAPI definitions of an object's metadata, by name.
func Metadata() (definitions map[string]*translate.Definition, err error) {
	reader, err := gzip.NewReader(strings.NewReader(metadata))
	if err == nil {
		err = json.NewDecoder(reader).Decode(&definitions)
	}
	return definitions, err
}

// JSON returns the schema as compact JSON, without a version. Each call
// decompresses it anew, so that it takes no memory in runs that never ask for it.
func JSON() (string, error) { return withHead("{") }

// VersionedJSON is [JSON] with the package's version, a semantic version such as
// 4.32.0. GetSchema should answer with this: the engine passes a schema that has
// a version straight on, but binds and encodes the whole of one that has none.
func VersionedJSON(version string) (string, error) {
	quoted, err := json.Marshal(version)
	if err != nil {
		return "", fmt.Errorf("encoding the schema's version: %w", err)
	}
	return withHead(`{"version":` + string(quoted) + ",")
}

// withHead decompresses the schema, with head in place of its opening brace.
func withHead(head string) (string, error) {
	reader, err := gzip.NewReader(strings.NewReader(compressed))
	if err != nil {
		return "", fmt.Errorf("opening the embedded schema: %w", err)
	}
	var text strings.Builder
	text.Grow(len(head) + uncompressedSize())
	text.WriteString(head)
	if _, err = io.CopyN(io.Discard, reader, 1); err == nil {
		_, err = io.Copy(&text, reader) //nolint:gosec // our own data
	}
	if err != nil {
		return "", fmt.Errorf("reading the embedded schema: %w", err)
	}
	return text.String(), nil
}

// uncompressedSize reads the length that ends a gzip stream. Growing the buffer
// step by step instead would allocate several times the schema's size.
func uncompressedSize() int {
	return int(binary.LittleEndian.Uint32([]byte(compressed[len(compressed)-4:])))
}
