package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// file is one of the generator's outputs. A path that ends in .gz is stored
// compressed and compared uncompressed, since compressors differ between Go releases.
type file struct {
	path    string
	content []byte
}

func checkFiles(files []file) error {
	var stale []string
	for _, f := range files {
		if !f.current() {
			stale = append(stale, f.path)
		}
	}
	if len(stale) > 0 {
		return fmt.Errorf("stale: %s; run go generate ./schema", strings.Join(stale, ", "))
	}
	return nil
}

func writeFiles(files []file) error {
	for _, f := range files {
		if f.current() {
			continue
		}
		if err := f.write(); err != nil {
			return err
		}
	}
	return nil
}

func (f file) compressed() bool { return filepath.Ext(f.path) == ".gz" }

// current treats a missing or damaged file as stale: generating mends both.
func (f file) current() bool {
	stored, err := os.ReadFile(f.path)
	if err == nil && f.compressed() {
		stored, err = decompress(stored)
	}
	return err == nil && bytes.Equal(stored, f.content)
}

func (f file) write() (err error) {
	stored := f.content
	if f.compressed() {
		if stored, err = compress(stored); err != nil {
			return err
		}
	}
	return os.WriteFile(f.path, stored, 0o644) //nolint:gosec // source files are not private
}

func compress(content []byte) ([]byte, error) {
	var stored bytes.Buffer
	writer, err := gzip.NewWriterLevel(&stored, gzip.BestCompression)
	if err != nil {
		return nil, err
	}
	writer.Comment = generatedMarker
	_, err = writer.Write(content)
	err = errors.Join(err, writer.Close())
	return stored.Bytes(), err
}

func decompress(stored []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
