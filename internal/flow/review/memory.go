package review

import (
	"context"
	"slices"
	"strings"
	"time"

	"nightshift/internal/finding"
	"nightshift/internal/redact"
	"nightshift/internal/snapshot"
	"nightshift/internal/store"
)

// maxMoveCandidates bounds the files searched for a finding's code after a move.
const maxMoveCandidates = 200

// memory squares a project's remembered findings with a snapshot and a report.
//
// A model that leaves a finding out has not shown that it is gone. So a finding is
// fixed only if the model says so, or if its code has also changed.
type memory struct {
	snap     *snapshot.Snapshot
	verifier *finding.Verifier
	redactor *redact.Redactor
	project  store.Project
	task     Task
	now      time.Time
	// askedAt is when the job was created. What was raised earlier is not new to it.
	askedAt time.Time

	// read is the code that the report is about.
	read slice
	// unread reports whether a file has changes that the task has still to read.
	unread func(path string) bool
	// moveCandidates are the files that code may have moved to.
	moveCandidates []string
}

// trace is where a remembered finding's code is in the snapshot.
type trace struct {
	store.Finding
	moved bool
	// edited is true if the lines around it differ, and gone if its own is no more.
	edited, gone bool
}

// sighting is what a report added to the memory.
type sighting struct {
	IDs []string `json:"ids"`
	New int      `json:"new"`
}

func (m *memory) record(ctx context.Context, tx *store.Tx, r report) (seen sighting, err error) {
	if err := tx.LockFindings(ctx); err != nil {
		return seen, err
	}
	known, err := tx.ProjectFindings(ctx, m.project.ID)
	if err != nil {
		return seen, err
	}
	// The link check is exact, and a model's opinions must not blur it.
	known = slices.DeleteFunc(known, func(f store.Finding) bool { return (f.Task == DeadLinks) != (m.task.Name == DeadLinks) })
	traces := make([]trace, len(known))
	for i, f := range known {
		traces[i] = m.trace(f)
	}

	reported, matches := m.match(traces, r)
	repeated := make([]bool, len(traces))
	for i, f := range reported {
		remembered := store.Finding{ProjectID: m.project.ID, Record: finding.Record{Task: m.task.Name, FirstSeen: m.now}}
		if at := matches[i]; at >= 0 {
			remembered, repeated[at] = traces[at].Finding, true
		}
		if m.merge(&remembered, f) {
			seen.New++
		}
		if err := tx.SaveFinding(ctx, &remembered); err != nil {
			return seen, err
		}
		if remembered.Active() {
			seen.IDs = append(seen.IDs, remembered.ID)
		}
	}
	for i := range traces {
		if !repeated[i] && m.settle(&traces[i], r) {
			if err := tx.SaveFinding(ctx, &traces[i].Finding); err != nil {
				return seen, err
			}
		}
	}
	return seen, nil
}

func (m *memory) trace(f store.Finding) trace {
	t := trace{Finding: f}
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
	if hash == "" {
		if i := slices.IndexFunc(m.snap.Files, func(file snapshot.File) bool { return file.Hash.String() == f.FileHash }); i >= 0 {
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
	words := func(code finding.Excerpt) string { return strings.Join(strings.Fields(strings.Join(code.Lines, " ")), " ") }
	return strings.Contains(words(after), words(before))
}

// match verifies the report's findings and pairs each with a trace, or with -1.
func (m *memory) match(traces []trace, r report) (reported []finding.Finding, matches []int) {
	records := make([]finding.Record, len(traces))
	unclaimed := make(map[string]int, len(traces))
	for i, t := range traces {
		records[i] = t.Record
		if _, shown := m.read.find(t.File); shown {
			unclaimed[t.ID] = i
		}
	}
	var anonymous []finding.Finding
	for i, f := range r.findings {
		f = m.redacted(m.verifier.Verify(f))
		at, named := unclaimed[r.knownID(i)]
		if !named {
			anonymous = append(anonymous, f)
			continue
		}
		delete(unclaimed, r.knownID(i))
		records[at] = finding.Record{} // taken, so that it matches nothing else
		reported, matches = append(reported, f), append(matches, at)
	}
	anonymous = finding.Distinct(anonymous)
	for i, at := range finding.Match(records, anonymous) {
		// The same fault in a copy of the code is one more to mend.
		if at >= 0 && traces[at].File != anonymous[i].File && !traces[at].gone && hashOf(m.snap, traces[at].File) != "" {
			at = -1
		}
		reported, matches = append(reported, anonymous[i]), append(matches, at)
	}
	return reported, matches
}

// merge applies a fresh report to a finding, and says whether that raised it.
func (m *memory) merge(f *store.Finding, reported finding.Finding) (raised bool) {
	raised = f.ID == "" || f.State == finding.Fixed
	switch {
	case raised:
		f.State, f.RaisedAt, f.ClosedAt, f.Challenge = finding.New, m.now, time.Time{}, finding.Challenge{}
	case f.State == finding.New && f.RaisedAt.Before(m.askedAt):
		f.State = finding.Open
	}
	if !raised && f.Task != m.task.Name && f.Severity >= reported.Severity {
		// Another task's view adds nothing but the place.
		reported.Severity, reported.Summary, reported.Detail, reported.Fix = f.Severity, f.Summary, f.Detail, f.Fix
	}
	f.Finding, f.FileHash, f.LastSeen = reported, hashOf(m.snap, reported.File), m.now
	if !slices.Contains(f.Tasks, m.task.Name) {
		f.Tasks = append(f.Tasks, m.task.Name)
	}
	return raised
}

// settle judges a finding that the report did not repeat, and says if it changed.
func (m *memory) settle(t *trace, r report) (changed bool) {
	if !t.Active() {
		return t.moved
	}
	if t.Task != m.task.Name {
		return t.moved && !t.edited // an edit is for its own task to judge
	}
	piece, shown := m.read.find(t.File)
	switch {
	case !m.task.NeedsAgent(),
		shown && slices.Contains(r.resolved, t.ID),
		shown && !piece.Cut && t.edited,
		t.gone && !m.unread(t.File):
		t.State, t.ClosedAt = finding.Fixed, m.now
		return true
	}
	return t.moved && (!t.edited || !m.unread(t.File))
}

func (m *memory) redacted(f finding.Finding) finding.Finding {
	clean := m.redactor.String
	f.File, f.Summary, f.Detail, f.Fix = clean(f.File), clean(f.Summary), clean(f.Detail), clean(f.Fix)
	return f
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

// age makes the task's new findings open, if they were raised by the given time.
func age(ctx context.Context, tx *store.Tx, pair store.Pair, raisedBy time.Time) error {
	if err := tx.LockFindings(ctx); err != nil {
		return err
	}
	known, err := tx.ProjectFindings(ctx, pair.ProjectID)
	if err != nil {
		return err
	}
	for _, f := range known {
		if f.State == finding.New && f.Task == pair.Task && !f.RaisedAt.After(raisedBy) {
			f.State = finding.Open
			if err := tx.SaveFinding(ctx, &f); err != nil {
				return err
			}
		}
	}
	return nil
}
