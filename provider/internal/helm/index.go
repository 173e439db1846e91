package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v2"
)

const (
	indexFile    = "index.yaml"
	maxIndexSize = 256 << 20
)

// index is the little that is needed of a repository's index, by chart name.
type index map[string][]indexEntry

type indexEntry struct {
	Version string
	URLs    []string
}

func (i index) find(chart, wanted string) (indexEntry, error) {
	entries := slices.DeleteFunc(slices.Clone(i[chart]), func(entry indexEntry) bool { return len(entry.URLs) == 0 })
	if len(entries) == 0 {
		return indexEntry{}, fmt.Errorf("it has no chart %q", chart)
	}
	versions := make([]string, len(entries))
	for n, entry := range entries {
		versions[n] = entry.Version
	}
	version, err := pickVersion(versions, wanted)
	if err != nil {
		return indexEntry{}, err
	}
	return entries[slices.Index(versions, version)], nil
}

// readIndex calls send a second time if the index cannot be skimmed.
func readIndex(send func(to io.Writer) error) (index, error) {
	s := skimmer{found: index{}}
	if err := send(&s); err != nil && !s.failed {
		return nil, err
	}
	if s.finish() {
		return s.found, nil
	}
	var whole bytes.Buffer
	if err := send(&whole); err != nil {
		return nil, err
	}
	return parseIndex(whole.Bytes())
}

func parseIndex(data []byte) (index, error) {
	var whole struct {
		APIVersion string `yaml:"apiVersion"`
		Entries    index
	}
	unmarshal := yaml.Unmarshal
	if json.Valid(data) {
		unmarshal = json.Unmarshal
	}
	if err := unmarshal(data, &whole); err != nil || whole.APIVersion == "" {
		return nil, errors.New(indexFile + " is not the index of a chart repository; check the URL")
	}
	return whole.Entries, nil
}
