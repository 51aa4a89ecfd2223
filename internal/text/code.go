package text

import (
	"slices"
	"strings"
)

// Code is s as inline Markdown code on one line, or "" if s is empty.
//
// A pipe ends a table cell even inside a code span, and its escape shows as a backslash outside
// a table. So pipes are written between spans, which reads the same in both places.
func Code(s string) string { return codeSpans(s, false) }

// codeSpans is [Code], with a space inside each backtick if padded.
func codeSpans(s string, padded bool) string {
	parts := strings.Split(strings.ReplaceAll(Terminal(s), "\n", " "), "|")
	for i, part := range parts {
		if strings.TrimSpace(part) == "" {
			continue
		}
		// Renderers drop one space from each end when both ends have one.
		first, last := part[0], part[len(part)-1]
		if padded || first == '`' || last == '`' || first == ' ' && last == ' ' {
			part = " " + part + " "
		}
		ticks := backticksAround(part, 1)
		parts[i] = ticks + part + ticks
	}
	return strings.Join(parts, `\|`)
}

// Fence is content as a fenced Markdown block that content cannot close. It ends in a newline.
func Fence(content, lang string) string {
	content = Terminal(content)
	if content != "" && !strings.HasSuffix(content, "\n") {
		content += "\n"
	}
	ticks := backticksAround(content, 3)
	return ticks + strings.ReplaceAll(Line(lang, 0), "`", "") + "\n" + content + ticks + "\n"
}

// backticksAround is a run of at least atLeast backticks that is longer than any run in s.
func backticksAround(s string, atLeast int) string {
	for _, run := range backtickRuns(s) {
		atLeast = max(atLeast, run.length()+1)
	}
	return strings.Repeat("`", atLeast)
}

// extent is the bytes [start, end) of a string.
type extent struct{ start, end int }

func (e extent) length() int { return e.end - e.start }

func backtickRuns(s string) []extent {
	var runs []extent
	for i := 0; i < len(s); i++ {
		if s[i] == '`' {
			end := len(s) - len(strings.TrimLeft(s[i:], "`"))
			runs = append(runs, extent{i, end})
			i = end
		}
	}
	return runs
}

// piece is a stretch of a line: prose, or what is shown as code.
type piece struct {
	text string
	code bool
}

// splitCodeSpans cuts line at its code spans. As in CommonMark, a run of backticks is closed by
// the next run of the same length.
func splitCodeSpans(line string) []piece {
	runs := backtickRuns(line)
	closer := make([]int, len(runs)) // 0 for a run that nothing closes
	nextOfLength := map[int]int{}
	for i, run := range slices.Backward(runs) {
		closer[i] = nextOfLength[run.length()]
		nextOfLength[run.length()] = i
	}

	var pieces []piece
	done := 0
	for i := 0; i < len(runs); i++ {
		if closer[i] == 0 {
			continue
		}
		opening, closing := runs[i], runs[closer[i]]
		code := line[opening.end:closing.start]
		if code == " " {
			continue
		}
		if code[0] == ' ' && code[len(code)-1] == ' ' {
			code = code[1 : len(code)-1]
		}
		pieces = append(pieces, piece{text: line[done:opening.start]}, piece{text: code, code: true})
		done, i = closing.end, closer[i]
	}
	return append(pieces, piece{text: line[done:]})
}
