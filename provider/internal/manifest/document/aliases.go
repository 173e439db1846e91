package document

import (
	"bytes"
	"iter"

	"go.yaml.in/yaml/v3"
)

// nodeOverhead is what a copied key or value costs beyond its text.
const nodeOverhead = 32

// checkAliases measures what aliases would add, without expanding them. The
// parser's own guard counts values but not their size, and one document at a time.
func checkAliases(sections []section) error {
	growth := 0
	for _, s := range sections {
		if !mayHaveAliases(s.text) {
			continue
		}
		sizes := map[*yaml.Node]int{}
		for node := range s.nodes() {
			if node.Kind != yaml.AliasNode {
				continue
			}
			if growth += expandedSize(node.Alias, sizes); growth > MaxAliasGrowth {
				return s.errorf(node.Line, "aliases add more than the limit of %d MiB, or one is inside its own anchor", MaxAliasGrowth>>20)
			}
		}
	}
	return nil
}

// expandedSize stops counting just above the limit.
func expandedSize(node *yaml.Node, anchored map[*yaml.Node]int) int {
	const tooMuch = MaxAliasGrowth + 1
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if size, ok := anchored[node]; ok {
		return size
	}
	if node.Anchor != "" {
		anchored[node] = tooMuch // what a cycle finds
	}
	size := nodeOverhead + len(node.Value)
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchored), tooMuch)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}

// mayHaveAliases spares nearly every document a second parse: an alias needs the
// same name after both an ampersand and an asterisk.
func mayHaveAliases(text []byte) bool {
	anchors := map[string]bool{}
	for _, name := range namesAfter('&', text) {
		anchors[string(name)] = true
	}
	for _, name := range namesAfter('*', text) {
		if anchors[string(name)] {
			return true
		}
	}
	return false
}

// namesAfter yields the offset and text of each anchor name that follows a sign.
func namesAfter(sign byte, text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for end := 0; ; {
			skipped := bytes.IndexByte(text[end:], sign)
			if skipped < 0 {
				return
			}
			start := end + skipped + 1
			for end = start; end < len(text) && isAnchorByte(text[end]); {
				end++
			}
			if end > start && !yield(start, text[start:end]) {
				return
			}
		}
	}
}

func isAnchorByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '-'
}

// nodes yields the syntax tree of s in the order of the text, as far as it parses.
// Version 3 of the parser has such trees; version 2, which gives kubectl's values, has none.
func (s section) nodes() iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) {
		for decoder := yaml.NewDecoder(bytes.NewReader(s.text)); ; {
			var root yaml.Node
			if decoder.Decode(&root) != nil || !walk(&root, yield) {
				return
			}
		}
	}
}

func walk(node *yaml.Node, yield func(*yaml.Node) bool) bool {
	if !yield(node) {
		return false
	}
	for _, child := range node.Content {
		if !walk(child, yield) {
			return false
		}
	}
	return true
}
