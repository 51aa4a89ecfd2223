package config

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"nightshift/internal/text"
)

const maxFileSize = 1 << 20

// parse reads the one YAML document in data. An empty document is nil.
func parse(path string, data []byte) (*yaml.Node, error) {
	if len(data) > maxFileSize {
		return nil, errorAt(place{source: path}, "", "is larger than 1 MiB, which no configuration needs; check that it is the right file")
	}
	source := text.Decode(data)
	decoder := yaml.NewDecoder(strings.NewReader(source))
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(path, source, err)
		case isNull(document.Content[0]):
			continue
		case root != nil:
			return nil, errorAt(place{path, document.Line}, "", "a second YAML document starts here; remove the --- line and merge the two")
		}
		root = document.Content[0]
		if expandedSize(root, map[*yaml.Node]int{}) >= maxExpandedSize {
			return nil, errorAt(place{source: path}, "", "its YAML aliases (*name) expand too far, or refer to themselves; write the values out")
		}
	}
}

func syntaxError(path, source string, err error) error {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if where, what, ok := strings.Cut(message, ": "); ok && strings.HasPrefix(where, "line ") {
		line, _ = strconv.Atoi(strings.TrimPrefix(where, "line "))
		message = what
	}
	for i, content := range splitLines(source) {
		indent := content[:len(content)-len(strings.TrimLeft(content, " \t"))]
		if i+1 >= line && strings.Contains(indent, "\t") {
			return errorAt(place{path, i + 1}, "", "this line is indented with a tab, which YAML forbids; use spaces")
		}
	}
	return errorAt(place{path, line}, "", "not valid YAML (%s); check the indentation and brackets from here on, "+
		`and put quotes around a value that starts with * or holds ": "`, text.Line(message, 120))
}

const maxExpandedSize = 4 * maxFileSize

// expandedSize is about the length of n with its aliases written out, up to maxExpandedSize.
func expandedSize(n *yaml.Node, anchors map[*yaml.Node]int) int {
	if n.Kind == yaml.AliasNode {
		if size, closed := anchors[n.Alias]; closed {
			return size
		}
		return maxExpandedSize // the alias is inside its own anchor
	}
	size := 1 + len(n.Value)
	for _, child := range n.Content {
		size = min(size+expandedSize(child, anchors), maxExpandedSize)
	}
	if n.Anchor != "" {
		anchors[n] = size
	}
	return size
}

// splitLines cuts source after each character that YAML counts as the end of a line.
func splitLines(source string) []string {
	var lines []string
	for source != "" {
		end := len(source)
		if i := strings.IndexAny(source, "\n\r\u0085\u2028\u2029"); i >= 0 {
			_, width := utf8.DecodeRuneInString(source[i:])
			end = i + width
		}
		lines, source = append(lines, source[:end]), source[end:]
	}
	return lines
}

// resolve is the node that n stands for.
func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null"
}

// entry is a key of a YAML mapping with its value.
type entry struct {
	key, value *yaml.Node
	merged     bool // it came in through "<<"
}

// entries lists a mapping's own entries, and after them those that it merges in.
func entries(mapping *yaml.Node) []entry {
	var list []entry
	var sources []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		merges := []*yaml.Node{pair[1]}
		if pair[1].Kind == yaml.SequenceNode {
			merges = pair[1].Content
		}
		notMapping := func(n *yaml.Node) bool { return resolve(n).Kind != yaml.MappingNode }
		if pair[0].Tag == "!!merge" && !slices.ContainsFunc(merges, notMapping) {
			sources = append(sources, merges...)
		} else {
			list = append(list, entry{key: pair[0], value: pair[1]})
		}
	}
	for _, source := range sources {
		for _, e := range entries(resolve(source)) {
			list = append(list, entry{e.key, e.value, true})
		}
	}
	return list
}

// lookup is the entry that holds k in n, if n is a mapping and has one.
func lookup(n *yaml.Node, k *key) (entry, bool) {
	if n != nil && resolve(n).Kind == yaml.MappingNode {
		for _, e := range entries(resolve(n)) {
			if k.matches(e.key.Value) {
				return e, true
			}
		}
	}
	return entry{}, false
}

// scalarText is the text of a scalar. YAML stores text that is not UTF-8 as base64.
func scalarText(n *yaml.Node) string {
	var decoded string
	if n.Tag == "!!binary" && n.Decode(&decoded) == nil {
		return decoded
	}
	return n.Value
}
