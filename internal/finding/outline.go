package finding

import (
	"slices"
	"strings"
)

// An answer is only roughly Markdown: lists are indented at whim, and findings
// follow each other as plain lines. So it is outlined here, line by line, rather
// than by a CommonMark parser.

type blockKind int

const (
	heading blockKind = iota
	item
	paragraph
	tableRow
	continuation // a further line of an item or a paragraph
	code         // a line of a fenced block
)

// block is one line of an answer, with all that belongs under it.
type block struct {
	kind     blockKind
	rank     int    // a block belongs under the nearest earlier one of lower rank
	raw      string // the line as written
	text     string // without its bullet or #
	head     headline
	field    field
	verdict  verdict
	children []*block
}

// Ranks below these are the levels of headings.
const (
	boldRank      = 7 // a line all in bold serves as a heading
	paragraphRank = 8
	itemRank      = 9 // plus the indentation
	maxDepth      = 16
)

var (
	headingPattern = lazyRegexp(`^(#{1,6}) +(.*?)[ #]*$`)
	bulletPattern  = lazyRegexp(`^(?:[-*+•‣◦▪–]|\d{1,4}[.)])(?:[ \t]+|$)`)
	boldLine       = lazyRegexp(`^[^\pL\pN*]*\*\*[^*]+\*\*:?$`)
	fencePattern   = lazyRegexp("^(```+)[^`]*$|^(~~~+)")
)

type outliner struct {
	open        []*block // from the root to the latest block
	previous    string   // the line before, or "" after a gap
	fence       string   // the mark that opened the current code block
	fenceIndent int
	table       table
}

func outline(answer string) *block {
	root := &block{}
	o := outliner{open: []*block{root}}
	for line := range strings.Lines(answer) {
		o.add(cut(strings.TrimRight(line, " \t\r\n"), maxDetailRunes))
	}
	return root
}

func (o *outliner) add(raw string) {
	text := strings.TrimLeft(raw, " \t>\u00a0")
	margin := raw[:len(raw)-len(text)]
	indent := len(margin) + 3*strings.Count(margin, "\t")
	if o.addCode(raw, text, indent) {
		return
	}
	if strings.Trim(text, "-=*_ ") == "" { // blank, or a rule
		o.previous, o.table = "", table{}
		return
	}
	b := &block{kind: paragraph, rank: paragraphRank, raw: raw, text: text}
	if m := headingPattern().FindStringSubmatch(text); m != nil {
		b.kind, b.rank, b.text = heading, len(m[1]), m[2]
	} else if bullet := bulletPattern().FindString(text); bullet != "" {
		// A bullet that is one space off is not nested.
		b.kind, b.rank, b.text = item, itemRank+indent/2, text[len(bullet):]
	} else if text[0] == '|' {
		b.kind, b.rank = tableRow, itemRank+indent/2
		if !o.table.read(b) {
			return
		}
	}
	b.head, b.field = readHeadline(b.text), readField(b.text)
	b.verdict = readVerdict(b)
	if b.kind == paragraph {
		o.placeText(b, indent)
	}
	o.previous = text
	o.attach(b)
}

// addCode takes a line that opens, continues or closes a fenced block.
func (o *outliner) addCode(raw, text string, indent int) bool {
	if bullet := bulletPattern().FindString(text); o.fence != "" && bullet != "" && indent < o.fenceIndent &&
		readHeadline(text[len(bullet):]).labelled() {
		o.fence = "" // left open by the finding before
	}
	if o.fence == "" {
		m := fencePattern().FindStringSubmatch(text)
		if m == nil {
			return false
		}
		o.fence, o.fenceIndent = m[1]+m[2], indent
	} else if strings.HasPrefix(text, o.fence) && strings.Trim(text, o.fence[:1]) == "" {
		o.fence = ""
	}
	latest := o.latest()
	latest.children = append(latest.children, &block{kind: code, raw: raw})
	return true
}

// placeText decides whether a plain line continues the block before it.
func (o *outliner) placeText(b *block, indent int) {
	latest := o.latest()
	inList := slices.ContainsFunc(o.open, func(b *block) bool { return b.kind == item })
	// In wrapped prose a place can come to stand at the start of a line.
	midSentence := latest.kind == paragraph && !latest.head.standsAlone() && strings.TrimRight(o.previous, ".:!*") == o.previous
	opens := b.field.key == noKey && (b.head.labelled() || b.head.standsAlone() && !midSentence)
	switch {
	case inList && indent >= 2:
		b.kind, b.rank = continuation, itemRank+indent/2
	case boldLine().MatchString(b.text) && b.field.key == noKey:
		b.kind, b.rank = heading, boldRank
	case latest.kind != heading && o.previous != "" && !opens:
		b.kind, b.rank = continuation, latest.rank+1
	}
}

func (o *outliner) latest() *block { return o.open[len(o.open)-1] }

func (o *outliner) attach(b *block) {
	for o.latest().rank >= b.rank && !o.latest().takes(b) || len(o.open) > maxDepth {
		o.open = o.open[:len(o.open)-1]
	}
	parent := o.latest()
	parent.children = append(parent.children, b)
	if (b.kind != continuation || b.field.key == fixKey) && b.rank > parent.rank {
		o.open = append(o.open, b)
	}
}

// takes reports whether next, though written level with b, is a part of it:
// the "Fix:" after a finding, or the "File:" after a "Severity:".
func (b *block) takes(next *block) bool {
	switch {
	case b.kind == heading || next.kind == heading || next.kind == tableRow:
		return false
	case b.field.key == fixKey:
		return next.kind == continuation && next.field.key == noKey
	case b.field.key == noKey:
		return next.field.key == fixKey && b.rank <= max(next.rank, itemRank)
	}
	return b.rank == next.rank && next.field.key != noKey && next.field.key != b.field.key
}
