package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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

func parseIndex(data []byte) (index, error) {
	if skimmed, ok := skimIndex(data); ok {
		return skimmed, nil
	}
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

// skimIndex reads an index in the block layout that Helm writes, and reports false
// for any other. A YAML parser needs some twenty times the size of its input, and
// public indexes reach tens of MiB, so it gets one chart at a time, and of that
// only the lines of the version and urls fields.
func skimIndex(data []byte) (index, bool) {
	s := skimmer{found: index{}}
	inEntries := false
	for line := range bytes.Lines(data) {
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		switch content = bytes.TrimSpace(content); {
		case len(content) == 0 || content[0] == '#':
		case indent == 0:
			inEntries = string(content) == "entries:"
		case inEntries && !s.add(line, indent, content):
			return nil, false
		}
	}
	return s.found, s.flush() && len(s.found) > 0
}

type skimmer struct {
	found index
	// kept is the text of the current chart so far.
	kept []byte
	// The columns of charts' names, and of the dashes that start their versions.
	nameAt, dashAt int
	keeping        bool
}

func (s *skimmer) add(line []byte, indent int, content []byte) bool {
	content, isItem := bytes.CutPrefix(content, []byte("- "))
	if s.nameAt == 0 || indent == s.nameAt && !isItem {
		ok := s.flush()
		s.kept, s.nameAt, s.dashAt = append(s.kept, line...), indent, 0
		return ok && (bytes.HasSuffix(content, []byte(":")) || bytes.HasSuffix(content, []byte(": []")))
	}
	if s.dashAt == 0 && isItem {
		s.dashAt = indent
	}
	fieldAt := s.dashAt + len("- ")
	startsVersion := isItem && indent == s.dashAt
	if s.dashAt == 0 || indent < fieldAt && !startsVersion {
		return false
	}
	if startsVersion {
		s.kept = append(append(s.kept, line[:fieldAt]...), '\n')
	}
	if startsVersion || indent == fieldAt && !isItem {
		if content[0] < 'a' || content[0] > 'z' { // an anchor, a merge, a quoted key or flow style
			return false
		}
		s.keeping = bytes.HasPrefix(content, []byte("version:")) || bytes.HasPrefix(content, []byte("urls:"))
	}
	if s.keeping {
		s.kept = append(append(s.kept, bytes.Repeat([]byte(" "), fieldAt)...), line[fieldAt:]...)
	}
	return true
}

func (s *skimmer) flush() bool {
	var chart index
	err := yaml.Unmarshal(s.kept, &chart)
	maps.Copy(s.found, chart)
	s.kept = s.kept[:0]
	return err == nil
}
