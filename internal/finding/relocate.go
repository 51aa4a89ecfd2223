package finding

import (
	"path"
	"slices"
)

// Relocate returns f as it stands in the Source now: in its own file, or else
// in one of the candidates, to which the code may have moved. It returns f and
// false if the cited code is gone.
//
// A finding about a whole file follows a move that keeps the file's name. An
// unverified finding cites nothing that could be gone, and comes back as it is.
func (v *Verifier) Relocate(f Finding, candidates []string) (Finding, bool) {
	if !f.Verified {
		return f, true
	}
	want, hasCode := passageOf(f)
	if !hasCode {
		return v.relocateFile(f, candidates)
	}
	best, found := v.findInOwnFile(f, want)
	if !found {
		best, found = v.findElsewhere(f, want, candidates)
	}
	if !found {
		return f, false
	}
	f.File, f.Line = best.file, best.line
	return v.Verify(f), true
}

func (v *Verifier) relocateFile(f Finding, candidates []string) (Finding, bool) {
	if v.has(f.File) {
		return f, true
	}
	moved, ok := only(candidates, func(p string) bool { return path.Base(p) == path.Base(f.File) && v.has(p) })
	if ok {
		f.File = moved
	}
	return f, ok
}

// sighting is a line that reads like the cited one.
type sighting struct {
	file  string
	line  int
	code  passage
	share float64 // of the cited line's neighbours that are here too
}

func (v *Verifier) findInOwnFile(f Finding, want passage) (sighting, bool) {
	seen := v.sightings(f.File, want)
	if len(seen) == 0 {
		return sighting{}, false
	}
	best := likeliest(seen, f)
	if best.share < 1 && v.read(f.File).index().rewritten(want) {
		return sighting{}, false // what was seen is a twin of the line that was changed
	}
	unmistakable := len(seen) == 1 && (want.cited().weight >= distinctive || best.share > 0 && want.cited().weight > 0)
	return best, unmistakable || best.share >= 0.5
}

func (v *Verifier) findElsewhere(f Finding, want passage, candidates []string) (sighting, bool) {
	var seen []sighting
	for _, name := range candidates {
		if name != f.File {
			seen = append(seen, v.sightings(name, want)...)
		}
	}
	seen = slices.DeleteFunc(seen, func(s sighting) bool { return !want.copiedTo(s.code) })
	if len(seen) == 0 {
		return sighting{}, false
	}
	return likeliest(seen, f), true
}

func (v *Verifier) sightings(name string, want passage) []sighting {
	file := v.read(name)
	if file == nil {
		return nil
	}
	index := file.index()
	var seen []sighting
	for _, i := range index.find(want.cited()) {
		code := passageAt(index.lines, i)
		_, share := want.support(code)
		seen = append(seen, sighting{name, i + 1, code, share})
	}
	return seen
}

// likeliest prefers the same neighbours, then the shortest way from f's line.
func likeliest(seen []sighting, f Finding) sighting {
	best := seen[0]
	for _, s := range seen[1:] {
		if s.share > best.share || s.share == best.share && distance(s.line, f.Line) < distance(best.line, f.Line) {
			best = s
		}
	}
	return best
}

func distance(a, b int) int { return max(a-b, b-a) }

// lineIndex finds the lines of a file by their text.
type lineIndex struct {
	lines  []codeLine
	byText map[string][]int
}

func indexLines(lines []string) lineIndex {
	index := lineIndex{newCodeLines(lines), make(map[string][]int, len(lines))}
	for i, line := range index.lines {
		index.byText[line.text] = append(index.byText[line.text], i)
	}
	return index
}

func (x lineIndex) find(want codeLine) []int {
	if want.pieces == nil {
		return x.byText[want.text]
	}
	var found []int
	for i, line := range x.lines {
		if want.standsFor(line.text) {
			found = append(found, i)
		}
	}
	return found
}

// rewritten reports whether all the neighbours of the cited line are still
// there, around a different line.
func (x lineIndex) rewritten(want passage) bool {
	heaviest := -1
	for i, line := range want.lines {
		if i != want.at && (heaviest < 0 || line.weight > want.lines[heaviest].weight) {
			heaviest = i
		}
	}
	return heaviest >= 0 && slices.ContainsFunc(x.find(want.lines[heaviest]), func(i int) bool {
		at := i + want.at - heaviest
		if at < 0 || at >= len(x.lines) || x.lines[at].same(want.cited()) {
			return false
		}
		weight, share := want.support(passageAt(x.lines, at))
		return share == 1 && weight >= distinctive
	})
}
