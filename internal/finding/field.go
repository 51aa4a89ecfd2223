package finding

import (
	"slices"
	"strings"
)

// field is a part of a finding that is given by name, as in "Fix: lock first".
type field struct {
	key   fieldKey
	value string
}

type fieldKey int

const (
	noKey fieldKey = iota
	severityKey
	placeKey
	lineKey
	summaryKey
	fixKey
)

var fieldPattern = lazyRegexp(`^[*_]*([A-Za-z][A-Za-z ]{1,15})[*_]*:(?:[*_]+ | |[*_]*$)`)

func readField(line string) field {
	m := fieldPattern().FindStringSubmatch(line)
	if m == nil {
		return field{}
	}
	f := field{keyNamed(m[1]), strings.TrimSpace(line[len(m[0]):])}
	if f.value == "" && f.key != fixKey {
		return field{} // "Summary:" above a list
	}
	return f
}

func keyNamed(name string) fieldKey {
	switch strings.ToLower(strings.Trim(name, "* ")) {
	case "severity", "priority", "level":
		return severityKey
	case "file", "location", "where", "path", "file:line":
		return placeKey
	case "line", "lines":
		return lineKey
	case "issue", "problem", "description", "finding", "title":
		return summaryKey
	case "fix", "suggested fix", "suggestion", "recommendation", "remediation":
		return fixKey
	}
	return noKey
}

// fill puts the field into f. It reports false if f has no room for it.
func (d field) fill(f *Finding) bool {
	switch d.key {
	case severityKey:
		if severity := readHeadline(d.value).Severity; severity != 0 {
			f.Severity = max(f.Severity, severity)
			return true
		}
	case placeKey:
		if h := readHeadline(d.value); h.File != "" && (f.Line == 0 || f.File == "") {
			f.File, f.Line = h.File, max(h.Line, f.Line)
			return h.Summary == ""
		}
	case lineKey:
		if line := readHeadline("line " + strings.Trim(d.value, "`*L")).Line; line > 0 && f.Line == 0 {
			f.Line = line
			return true
		}
	case summaryKey:
		if f.Summary == "" {
			f.Summary = tidy(d.value)
			return true
		}
	case fixKey:
		if f.Fix == "" && d.value != "" {
			f.Fix = d.value
			return true
		}
	case noKey:
	}
	return false
}

// table reads the rows of a Markdown table.
type table struct{ columns []fieldKey }

// read turns the cells under a known column name into fields of the row, and
// the others into its text. It reports false for the table's header.
func (t *table) read(row *block) bool {
	if strings.Trim(row.text, "|-: ") == "" {
		return false
	}
	const pipe = "\x00" // stands in for \| while the row is split
	cells := strings.Split(strings.Trim(strings.ReplaceAll(row.text, `\|`, pipe), "|"), "|")
	if t.columns == nil {
		for _, cell := range cells {
			t.columns = append(t.columns, keyNamed(cell))
		}
		if slices.Max(t.columns) != noKey {
			return false
		}
	}
	var unnamed []string
	for i, cell := range cells {
		cell = strings.TrimSpace(strings.ReplaceAll(cell, pipe, "|"))
		if i < len(t.columns) && t.columns[i] != noKey {
			row.children = append(row.children, &block{kind: continuation, raw: cell, text: cell, field: field{t.columns[i], cell}})
		} else if !groupFiller().MatchString(cell) {
			unnamed = append(unnamed, cell)
		}
	}
	row.text = strings.Join(unnamed, " — ")
	if head := readHeadline(row.text); slices.Contains(t.columns, summaryKey) && head.File == "" && !head.labelled() {
		// The other columns, such as a category, are detail.
		row.children = append(row.children, &block{kind: continuation, raw: row.text})
		row.text = ""
	}
	return true
}
