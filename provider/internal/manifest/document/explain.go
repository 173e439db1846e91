package document

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

var (
	syntaxError   = regexp.MustCompile(`^line (\d+): (.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)
	// The parser numbers lines from 0 in these messages, and its scanner from 1 in the others.
	countedFromZero = regexp.MustCompile(`^(did not find expected (key|node content|<document start>|'-' indicator|',' or '.')|found undefined tag handle)$`)
	// These name only the grammar. Any other message may quote the text.
	harmless = regexp.MustCompile(`^(did not find|could not find|found|mapping (keys|values)|block sequence|exceeded max depth)\b`)
)

// explain words the parser's error for users. The parser quotes values in some
// errors, and in those it gives no line.
func (s section) explain(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if match := unknownAnchor.FindStringSubmatch(message); match != nil {
		return s.errorf(s.aliasLine(match[1]), "an alias has no anchor before it in this document; quote a value that starts with *")
	}
	switch {
	case errors.Is(err, errNotFinite):
		return s.errorf(s.lineOf(notFinite), "%v", err)
	case strings.HasPrefix(message, errKey.Error()):
		return s.errorf(s.lineOf(badKey), "a key is null, a list or a mapping; quote it, or render the file first if {{ }} is a template")
	case strings.HasPrefix(message, "map merge"):
		return s.errorf(s.lineOf(badMerge), "<< takes a mapping, or a list of mappings")
	case strings.HasPrefix(message, "cannot decode"), strings.HasPrefix(message, "!!binary"):
		return s.errorf(s.lineOf(badTag), "a value does not fit its !! tag")
	case strings.HasPrefix(message, "control characters"):
		return s.errorf(s.controlLine(), "the text has a control character; remove it, or escape it in double quotes")
	case strings.HasSuffix(message, "excessive aliasing"):
		return s.errorf(s.start(), "aliases make up too much of the document, which kubectl refuses too")
	}
	return s.explainSyntax(message)
}

func (s section) explainSyntax(message string) error {
	line := 1
	if match := syntaxError.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		if message = match[2]; countedFromZero.MatchString(message) {
			line++
		}
	}
	switch {
	case message == "did not find expected <document start>":
		message = `text follows the end of the document; check the indentation, or add "---"`
	case message == "could not find expected ':'":
		line = s.contentBefore(line) // the scanner notices only at the next token
	case message == "found character that cannot start any token":
		message += "; indent with spaces, not tabs, and quote a value that starts with @, % or `"
	case !harmless.MatchString(message):
		line, message = max(line, s.start()), "it cannot be parsed"
	}
	if at, slip := s.slipNear(line); slip != "" {
		line, message = at, slip
	}
	return s.errorf(line, "broken YAML: %s", message)
}

// slips come with text pasted from a page. The parser's words for them are no help.
var slips = []struct {
	pattern *regexp.Regexp
	problem string
}{
	{regexp.MustCompile("^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`^\s*//`), "a comment starts with #, not //"},
	{regexp.MustCompile(`^[\s-]*([\w./-]+:)?\x{A0}`), "replace the no-break space with an ordinary one"},
}

// slipNear looks just above a line too: a slip there reads as text that runs on.
func (s section) slipNear(blamed int) (line int, problem string) {
	for content := range bytes.Lines(s.text) {
		if line++; line < blamed-2 || line > blamed {
			continue
		}
		for _, slip := range slips {
			if slip.pattern.Match(content) {
				return line, slip.problem
			}
		}
	}
	return 0, ""
}

// contentBefore returns the last line with content above the given one.
func (s section) contentBefore(limit int) int {
	line, last := 1, limit
	for content := range bytes.Lines(s.text) {
		if line < limit && !isBlank(content) {
			last = line
		}
		line++
	}
	return last
}

func (s section) lineAt(offset int) int {
	return bytes.Count(s.text[:offset], newline) + 1
}

func (s section) aliasLine(anchor string) int {
	for offset, name := range namesAfter('*', s.text) {
		lineStart := bytes.LastIndexByte(s.text[:offset], '\n') + 1
		if string(name) == anchor && !isBlank(s.text[lineStart:offset]) {
			return s.lineAt(offset)
		}
	}
	return s.start()
}

func (s section) controlLine() int {
	return s.lineAt(max(0, bytes.IndexFunc(s.text, func(r rune) bool {
		return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r\u0085", r) || r == 0xFFFE || r == 0xFFFF
	})))
}

// lineOf returns the line of the first node that blame finds.
func (s section) lineOf(blame func(*yaml.Node) *yaml.Node) int {
	for node := range s.nodes() {
		if culprit := blame(node); culprit != nil {
			return culprit.Line
		}
	}
	return s.start()
}

func notFinite(node *yaml.Node) *yaml.Node {
	var number float64
	if node.Tag == "!!float" && node.Decode(&number) == nil && (math.IsInf(number, 0) || math.IsNaN(number)) {
		return node
	}
	return nil
}

func badTag(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.ScalarNode && node.Style&yaml.TaggedStyle != 0 && node.Decode(new(any)) != nil {
		return node
	}
	return nil
}

func badKey(node *yaml.Node) *yaml.Node {
	return keyWhere(node, func(key, _ *yaml.Node) bool {
		return slices.Contains([]string{"!!null", "!!map", "!!seq"}, key.ShortTag())
	})
}

func badMerge(node *yaml.Node) *yaml.Node {
	notMapping := func(n *yaml.Node) bool { return n.ShortTag() != "!!map" }
	return keyWhere(node, func(key, value *yaml.Node) bool {
		if value.Kind == yaml.SequenceNode {
			return key.Tag == "!!merge" && slices.ContainsFunc(value.Content, notMapping)
		}
		return key.Tag == "!!merge" && notMapping(value)
	})
}

func keyWhere(node *yaml.Node, matches func(key, value *yaml.Node) bool) *yaml.Node {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if matches(pair[0], pair[1]) {
			return pair[0]
		}
	}
	return nil
}
