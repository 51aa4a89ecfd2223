package config

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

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
