package finding

import (
	"slices"
	"strings"
	"unicode"
)

const (
	contextLines = 2   // on either side of the cited line
	maxLineRunes = 200 // of an excerpt's line, after its indentation

	// A stored line stands for the original with any text in place of these.
	cutMark      = "…"
	redactedMark = "[redacted]"

	// distinctive is how many letters and digits it takes for code to be more
	// than an idiom, such as "if err != nil", that any file could hold.
	distinctive = 16
)

func excerpt(lines []string, line int) Excerpt {
	first := max(line-contextLines, 1)
	e := Excerpt{FirstLine: first}
	for _, l := range lines[first-1 : min(line+contextLines, len(lines))] {
		code := strings.TrimLeft(l, " \t")
		indent := min(len(l)-len(code), maxLineRunes)
		// The copy lets the file's text be freed.
		e.Lines = append(e.Lines, strings.Clone(l[:indent]+cut(code, maxLineRunes)))
	}
	return e
}

// cut shortens s to about limit runes. It drops the word that the limit falls
// in, because half of a secret would get past redaction.
func cut(s string, limit int) string {
	for i := range s {
		if limit--; limit < 0 {
			inWord := func(r rune) bool { return r <= unicode.MaxASCII && isAlphanumeric(r) || r == '_' || r == '-' }
			return strings.TrimRightFunc(s[:i], inWord) + cutMark
		}
	}
	return s
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// codeLine is a line of code in the form in which lines are compared.
type codeLine struct {
	text   string   // without white space
	pieces []string // what is left of a line that was cut or redacted, else nil
	weight int      // letters and digits: how much a match of this line says
}

func newCodeLine(line string) codeLine {
	c := codeLine{text: strings.Join(strings.Fields(line), "")}
	kept := c.text
	if head, wasCut := strings.CutSuffix(kept, cutMark); wasCut {
		kept = head + redactedMark
	}
	if strings.Contains(kept, redactedMark) {
		c.pieces = strings.Split(kept, redactedMark)
		kept = strings.Join(c.pieces, "")
	}
	for _, r := range kept {
		if isAlphanumeric(r) {
			c.weight++
		}
	}
	return c
}

func (c codeLine) same(o codeLine) bool {
	return c.text == o.text || c.standsFor(o.text) || o.standsFor(c.text)
}

func (c codeLine) standsFor(text string) bool {
	if c.pieces == nil {
		return false
	}
	last := len(c.pieces) - 1
	rest, ok := strings.CutPrefix(text, c.pieces[0])
	for i := 1; ok && i < last; i++ {
		_, rest, ok = strings.Cut(rest, c.pieces[i])
	}
	return ok && strings.HasSuffix(rest, c.pieces[last])
}

// passage is a cited line among its neighbours.
type passage struct {
	lines []codeLine
	at    int // index of the cited line
}

// passageOf reports false for a finding that has no code to show.
func passageOf(f Finding) (passage, bool) {
	at := f.Line - f.Code.FirstLine
	if at < 0 || at >= len(f.Code.Lines) {
		return passage{}, false
	}
	return passageAt(newCodeLines(f.Code.Lines), at), true
}

func passageAt(lines []codeLine, at int) passage {
	first := max(at-contextLines, 0)
	return passage{lines[first:min(at+contextLines+1, len(lines))], at - first}
}

func newCodeLines(lines []string) []codeLine {
	code := make([]codeLine, len(lines))
	for i, line := range lines {
		code[i] = newCodeLine(line)
	}
	return code
}

func (p passage) cited() codeLine { return p.lines[p.at] }

// support weighs the neighbours of p's line that o has on the same side of its
// own. The share is 1 if there are none to look for.
func (p passage) support(o passage) (weight int, share float64) {
	total := 0
	for i, line := range p.lines {
		side := o.lines[:o.at]
		if i == p.at {
			continue
		} else if i > p.at {
			side = o.lines[o.at+1:]
		}
		total += line.weight
		if slices.ContainsFunc(side, line.same) {
			weight += line.weight
		}
	}
	if total == 0 {
		return 0, 1
	}
	return weight, float64(weight) / float64(total)
}

// overlap lays o's cited line offset lines below p's, and weighs the lines that
// then coincide. It reports false if any of them differ.
func (p passage) overlap(o passage, offset int) (weight int, ok bool) {
	for i, line := range p.lines {
		j := i - p.at - offset + o.at
		if j < 0 || j >= len(o.lines) {
			continue
		}
		if !line.same(o.lines[j]) {
			return 0, false
		}
		weight += line.weight
	}
	return weight, true
}

// copiedTo reports whether o is enough like p to be p even in another file.
func (p passage) copiedTo(o passage) bool {
	weight, share := p.support(o)
	return p.cited().same(o.cited()) && share > 0.5 && p.cited().weight+weight >= distinctive
}
