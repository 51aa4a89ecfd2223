package redact

import (
	"slices"
	"strings"
)

var (
	keyMarker = lazy(`-----(BEGIN|END) [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`)
	// A line break, also as it is written inside a string.
	keyLineBreak = lazy(`\n|(?:\\+r)?\\+n`)
	// Base64 alone on its line, but for a line number, quotes or a comment sign.
	keyLine = lazy(`^\W*?(?:\d+[^\w+/=]+)?([A-Za-z0-9+/=]+)\W*$`)
	// Full lines of base64 among other text, and the short last line of a key that lost its breaks.
	keyChunk = lazy(`[A-Za-z0-9+/]{40,}=*(?: [A-Za-z0-9+/]+=* ?$)?`)
	// What a key may hold besides base64: blank lines and headers.
	keyFiller = lazy(`^[\W\d]*(?:$|(?:Proc-Type|DEK-Info|Version|Comment): )`)
)

// findPrivateKeys finds the body of each PEM or PGP private key. It works outwards from either
// marker, so an excerpt needs only one of them. The markers stay, to show what was there.
func (f *finder) findPrivateKeys() {
	if !strings.Contains(f.text, "PRIVATE KEY") {
		return
	}
	from, afterBegin := 0, false
	for _, marker := range keyMarker().FindAllStringSubmatchIndex(f.text, -1) {
		isBegin := f.text[marker[2]:marker[3]] == "BEGIN"
		f.findKeyBody(span{from, marker[0]}, afterBegin, !isBegin)
		from, afterBegin = marker[1], isBegin
	}
	f.findKeyBody(span{from, len(f.text)}, afterBegin, false)
}

func (f *finder) findKeyBody(between span, afterBegin, beforeEnd bool) {
	if !afterBegin && !beforeEnd {
		return
	}
	var lines []span
	start := between.start
	for _, lineBreak := range keyLineBreak().FindAllStringIndex(f.text[between.start:between.end], -1) {
		lines = append(lines, span{start, between.start + lineBreak[0]})
		start = between.start + lineBreak[1]
	}
	lines = append(lines, span{start, between.end})

	if afterBegin {
		lines = lines[f.findKeyLines(lines):]
	}
	if beforeEnd {
		slices.Reverse(lines)
		f.findKeyLines(lines)
	}
}

// findKeyLines takes lines until one is no part of a key, and returns how many it took.
func (f *finder) findKeyLines(lines []span) int {
	for i, line := range lines {
		content := f.text[line.start:line.end]
		if keyFiller().MatchString(content) {
			continue
		}
		parts := keyChunk().FindAllStringIndex(content, -1)
		if whole := keyLine().FindStringSubmatchIndex(content); whole != nil {
			parts = [][]int{whole[2:]}
		}
		if len(parts) == 0 {
			return i
		}
		for _, part := range parts {
			f.add(afterEscape(f.text, line.start+part[0]), line.start+skipBack(content, part[1], isBlank))
		}
	}
	return len(lines)
}
