package document

import (
	"bytes"
	"fmt"
)

// section is the text between two separators: one YAML document, or a stream of JSON ones.
type section struct {
	file string
	line int // of the first byte of text
	text []byte
}

var newline = []byte("\n")

// split cuts text at its separators, as kubectl does before it parses, so that an
// anchor or an open quote never reaches into the next document.
func split(name string, text []byte) ([]section, error) {
	var sections []section
	current := section{name, 1, text}
	line, rest := 1, text
	for content := range bytes.Lines(text) {
		length, ok := separator(content)
		if !ok {
			return nil, &Error{name, line, `text follows "---" with no space; put the separator on a line of its own, or indent this line`}
		}
		if length > 0 {
			before := len(current.text) - len(rest)
			sections = append(sections, section{name, current.line, current.text[:before]})
			current = section{name, line, rest}.from(length)
		}
		line, rest = line+1, rest[len(content):]
	}
	sections = append(sections, current)
	for _, s := range sections {
		if len(s.text) > MaxSize {
			return nil, s.errorf(s.start(), "the document is larger than the limit of %d MiB; split it", MaxSize>>20)
		}
	}
	return sections, nil
}

// separator returns how much of a line belongs to no document.
func separator(line []byte) (length int, ok bool) {
	if bytes.HasPrefix(line, []byte("%YAML ")) {
		return len(line), true
	}
	rest, found := bytes.CutPrefix(line, []byte("---"))
	switch {
	case !found:
		return 0, true
	case isBlank(rest):
		return len(line), true
	default:
		return len("--- "), rest[0] == ' '
	}
}

// isBlank reports whether a line holds at most a comment. A lone carriage return
// ends a comment too.
func isBlank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#' && bytes.IndexByte(line, '\r') < 0
}

// from returns the part of s that starts at an offset.
func (s section) from(offset int) section {
	return section{s.file, s.line + bytes.Count(s.text[:offset], newline), s.text[offset:]}
}

// start returns the first line of s that has content, from 1.
func (s section) start() int {
	line := 1
	for content := range bytes.Lines(s.text) {
		if !isBlank(content) {
			break
		}
		line++
	}
	return line
}

// errorf reports a problem at a line of s, from 1. Parsers blame the line after
// the last for text that ends too soon.
func (s section) errorf(line int, format string, args ...any) error {
	last := bytes.Count(bytes.TrimSuffix(s.text, newline), newline) + 1
	return &Error{s.file, s.line + min(line, last) - 1, fmt.Sprintf(format, args...)}
}
