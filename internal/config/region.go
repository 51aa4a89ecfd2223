package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// region is the smallest part of a file that holds a change and fills whole lines: one entry of
// a mapping, or item of a list, in YAML's indented style. With no entry it is all of holder.
//
// Encoding the whole tree again would be simpler, but it drops blank lines and moves comments.
type region struct {
	holder *yaml.Node
	entry
	added bool // it is new, and goes after the lines that holder has
}

// rewrite is the file's lines with the region written anew.
func (r region) rewrite(lines []string) (string, error) {
	if last := len(lines) - 1; last >= 0 && !strings.HasSuffix(lines[last], "\n") {
		lines[last] += "\n"
	}
	start, end, lead := r.locate(lines)
	encoded, err := encode(r.node())
	if err != nil {
		return "", err
	}
	fresh := splitLines(encoded)
	for i := range fresh {
		fresh[i] = lead + fresh[i]
		lead = strings.Repeat(" ", len(lead))
	}
	return strings.Join(slices.Replace(lines, start, end, fresh...), ""), nil
}

// locate finds the lines [start, end) to replace, and what stands left of the region on the first.
func (r region) locate(lines []string) (start, end int, lead string) {
	inList := r.holder.Kind == yaml.SequenceNode
	switch {
	case r.value == nil && r.added:
		return len(lines), len(lines), ""
	case r.value == nil:
		return r.holder.Line - 1, len(lines), ""
	case r.added:
		indent := r.holder.Column - 1
		end = blockEnd(lines, r.holder.Line-1, func(at int, dash bool) bool {
			return at > indent || at == indent && (dash || !inList)
		})
		lead = strings.Repeat(" ", indent)
		for end < len(lines) && strings.HasPrefix(lines[end], lead+" ") {
			end++ // a comment that is indented further belongs to the entry above
		}
		if inList {
			lead += "- "
		}
		return end, end, lead
	}
	first := r.key
	if inList {
		first = r.value
	}
	start, indent := first.Line-1, r.holder.Column-1
	end = blockEnd(lines, start, func(at int, dash bool) bool {
		// A list may start in the same column as its key.
		return at > indent || at == indent && dash && !inList
	})
	return start, end, lines[start][:min(first.Column-1, len(lines[start]))]
}

// blockEnd is the line after the last one that continues the block at start, going by each line's
// indentation and whether it is a list item. Comments and blank lines after that one are left out.
func blockEnd(lines []string, start int, continues func(indent int, dash bool) bool) int {
	end := start + 1
	for i := end; i < len(lines); i++ {
		content := strings.TrimSpace(lines[i])
		if content == "" || content[0] == '#' {
			continue
		}
		indent := len(lines[i]) - len(strings.TrimLeft(lines[i], " "))
		dash := content == "-" || strings.HasPrefix(content, "- ")
		closer := content[0] == ']' || content[0] == '}'
		if content == "---" || content == "..." || !closer && !continues(indent, dash) {
			break
		}
		end = i + 1
	}
	return end
}

// node is the region's content, without the comments above and below it, which stay in the file.
func (r region) node() *yaml.Node {
	n := r.holder
	switch {
	case r.key != nil:
		n = mappingNode(r.key, r.value)
		r.key.HeadComment, r.key.FootComment = "", ""
		if r.value.Kind != yaml.ScalarNode && r.value.Style&yaml.FlowStyle == 0 {
			r.key.LineComment += r.value.LineComment
			r.value.LineComment = ""
		} else if r.value.LineComment == "" {
			r.key.LineComment, r.value.LineComment = "", r.key.LineComment
		}
	case r.value != nil:
		n = r.value
	}
	n.HeadComment = ""
	for last := n; r.value != nil; last = last.Content[len(last.Content)-1] {
		if last.FootComment = ""; len(last.Content) == 0 {
			break
		}
	}
	return n
}
