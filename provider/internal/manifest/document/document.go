// Package document reads YAML and JSON text into JSON trees, by kubectl's rules.
//
// Its errors give a file and a line, and never a value, which may be a secret.
package document

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on input, in bytes. The API server stores no object above 1.5 MiB or so.
const (
	// MaxFileSize bounds a file, a download or a piece of text.
	MaxFileSize = 128 << 20
	// MaxSize bounds the text between two document separators.
	MaxSize = 32 << 20
	// MaxAliasGrowth bounds what aliases add to a file. Each copied key or value
	// counts as its text plus 32 bytes.
	MaxAliasGrowth = 32 << 20
)

// Document is one document that has content.
type Document struct {
	// Line is where the content starts in its file, from 1.
	Line int
	// Value holds only map[string]any, []any, string, bool, int64, float64 and
	// nil. No two parts of it share memory that can be changed.
	Value any
}

// Error is a fault at one line of a file.
type Error struct {
	File    string
	Line    int
	Problem string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: line %d: %s", e.File, e.Line, e.Problem)
}

// Parse returns the documents in data, without the empty ones. Errors call it name.
func Parse(name string, data []byte) ([]Document, error) {
	sections, err := checkedSections(name, data)
	if err != nil {
		return nil, err
	}
	var documents []Document
	for _, s := range sections {
		parsed, err := s.parse()
		if err != nil {
			return nil, err
		}
		documents = append(documents, parsed...)
	}
	return documents, nil
}

// CheckLimits refuses what Parse would refuse before parsing. It is for text that
// is bound for another parser.
func CheckLimits(name string, data []byte) error {
	_, err := checkedSections(name, data)
	return err
}

func checkedSections(name string, data []byte) ([]section, error) {
	text, err := Text(name, data)
	if err != nil {
		return nil, err
	}
	sections, err := split(name, text)
	if err != nil {
		return nil, err
	}
	return sections, checkAliases(sections)
}

// Text returns data as UTF-8 without a byte-order mark.
func Text(name string, data []byte) ([]byte, error) {
	if len(data) > MaxFileSize {
		return nil, tooLarge(name)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	line := 1
	for content := range bytes.Lines(text) {
		if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
			return nil, &Error{name, line, "the text is not UTF-8; save it as UTF-8, or as UTF-16 with a byte-order mark"}
		}
		line++
	}
	return text, nil
}

// ReadFile reads a file of at most MaxFileSize.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return ReadAll(path, file, info.Size())
}

// ReadAll reads a stream of at most MaxFileSize. The announced size may be wrong,
// or negative when there is none.
func ReadAll(name string, r io.Reader, announced int64) ([]byte, error) {
	if announced > MaxFileSize {
		return nil, tooLarge(name)
	}
	data := bytes.NewBuffer(make([]byte, 0, announced+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(r, MaxFileSize+1)); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if data.Len() > MaxFileSize {
		return nil, tooLarge(name)
	}
	return data.Bytes(), nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is larger than the limit of %d MiB; split it into several files", name, MaxFileSize>>20)
}
