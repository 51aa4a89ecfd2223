package review

import (
	"slices"
	"strings"

	"nightshift/internal/finding"
	"nightshift/internal/redact"
	"nightshift/internal/snapshot"
	"nightshift/internal/store"
)

// maxMoveCandidates bounds the files searched for a finding's code after a move.
const maxMoveCandidates = 200

// trace is where a remembered finding's code is in the snapshot.
type trace struct {
	store.Finding
	// since is the hash of the text that the finding was last placed in.
	since string
	moved bool
	// edited is true if the lines around it differ, and gone if its own is no more.
	edited, gone bool
}

func (m *memory) trace(f store.Finding) trace {
	t := trace{Finding: f, since: f.FileHash}
	hash := hashOf(m.snap, f.File)
	withheld := hash == "" && m.snap.Exists(f.File)
	if hash == f.FileHash || withheld || f.State == finding.Fixed {
		return t
	}
	if !f.Verified {
		t.edited, t.gone = true, hash == ""
		return t
	}
	candidates := m.moveCandidates[:min(len(m.moveCandidates), maxMoveCandidates)]
	var old snapshot.Hash
	if hash == "" && old.UnmarshalText([]byte(f.FileHash)) == nil {
		if i := slices.IndexFunc(m.snap.Files, func(file snapshot.File) bool { return file.Hash == old }); i >= 0 {
			candidates = []string{m.snap.Files[i].Path}
		}
	}
	now, found := m.verifier.Relocate(f.Finding, candidates)
	if !found {
		t.edited, t.gone = true, true
		return t
	}
	t.Finding.Finding, t.FileHash, t.moved = now, hashOf(m.snap, now.File), true
	t.edited = t.FileHash != f.FileHash && (f.Line == 0 || !sameCode(f.Code, t.Code))
	return t
}

// sameCode ignores layout, and lines that were only added at the end of a file.
func sameCode(before, after finding.Excerpt) bool {
	words := func(code finding.Excerpt) string {
		return strings.Join(strings.Fields(strings.Join(code.Lines, " ")), " ")
	}
	return strings.Contains(words(after), words(before))
}

// redactedSource cleans whole files, since a few lines from the middle of a private
// key no longer look like one.
type redactedSource struct {
	*snapshot.Snapshot
	redactor *redact.Redactor
}

func (s redactedSource) ReadFile(path string) ([]byte, error) {
	content, err := readText(s.Snapshot, path)
	return []byte(s.redactor.String(content)), err
}
