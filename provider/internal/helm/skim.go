package helm

import (
	"bytes"
	"errors"
	"maps"

	"go.yaml.in/yaml/v2"
)

var errOtherLayout = errors.New("the index is not laid out as Helm writes it")

// skimmer reads an index as it arrives, if it has the block layout that Helm
// writes. A YAML parser needs some twenty times the size of its input, and public
// indexes reach tens of MiB, so it gets one chart at a time, and of that only the
// lines of the version and urls fields.
type skimmer struct {
	found  index
	failed bool
	// line is the current one so far, and kept is the text of the current chart.
	line, kept []byte
	// The columns of charts' names, and of the dashes that start their versions.
	nameAt, dashAt     int
	inEntries, keeping bool
}

func (s *skimmer) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		s.line = append(s.line, part...)
		s.failed = s.failed || s.line[0] == '{' || part[len(part)-1] == '\n' && !s.endLine()
		if s.failed {
			return 0, errOtherLayout
		}
	}
	return len(p), nil
}

// finish reports whether found is the whole index.
func (s *skimmer) finish() bool { return !s.failed && s.endLine() && s.flush() && len(s.found) > 0 }

func (s *skimmer) endLine() bool {
	line, content := s.line, bytes.TrimSpace(s.line)
	s.line = s.line[:0]
	switch indent := len(line) - len(bytes.TrimLeft(line, " ")); {
	case len(content) == 0 || content[0] == '#':
	case indent == 0:
		s.inEntries = string(content) == "entries:"
	case s.inEntries:
		return s.add(line, indent, content)
	}
	return true
}

// add takes a line from within entries.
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
