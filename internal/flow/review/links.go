package review

import (
	"context"
	"slices"

	"nightshift/internal/deadlinks"
	"nightshift/internal/engine"
	"nightshift/internal/finding"
	"nightshift/internal/snapshot"
	"nightshift/internal/store"
	"nightshift/internal/text"
)

// checkLinks keeps no baselines, since a link breaks when its target changes as well
// as when it does.
func (r *run) checkLinks(ctx context.Context) (engine.Result, error) {
	scope := pathsOf(r.scope)
	outside := func(file string) bool {
		_, inside := slices.BinarySearch(scope, file)
		return r.args.Scoped() && !inside
	}
	checked, err := r.followLinks(ctx, scope)
	if err != nil {
		return engine.Result{}, err
	}
	dead := slices.DeleteFunc(checked.Findings, func(f finding.Finding) bool {
		return outside(f.File) || excluded(f.File, r.Config.Review.Exclude)
	})
	for i, f := range dead { // a link can hold a token
		dead[i].Summary, dead[i].Fix = r.Redactor.String(f.Summary), r.Redactor.String(f.Fix)
	}
	seen, err := engine.Commit(ctx, r.job, r.step("links"), func(tx *store.Tx) (sighting, error) {
		if !r.args.Scoped() {
			if err := tx.SaveCoverage(ctx, store.Coverage{Pair: r.pair(), Snapshot: r.snap.ID, Files: checked.Files}); err != nil {
				return sighting{}, err
			}
		}
		m := r.memoryOf(r.job.Project, r.task, &backlog{snap: r.snap})
		m.askedAt, m.unread = r.job.CreatedAt, outside
		return m.record(ctx, tx, report{findings: dead})
	})
	if err != nil {
		return engine.Result{}, err
	}
	if checked.Files == 0 && r.args.Scoped() {
		return r.finish(true, r.whyIdle(0))
	}
	r.include(seen)
	return r.finish(false, text.Plural(checked.Links, "link")+" in "+text.Plural(checked.Files, "file")+" checked", r.found())
}

// followLinks counts only the pages in a scoped job's scope. Its findings are the
// whole project's, because a page's links can be judged only with the other pages.
func (r *run) followLinks(ctx context.Context, scope []string) (deadlinks.Report, error) {
	if !r.args.Scoped() {
		return deadlinks.Check(ctx, r.snap)
	}
	part, err := deadlinks.Check(ctx, subtree{r.snap, scope})
	if err != nil || part.Files == 0 {
		return part, err
	}
	whole, err := deadlinks.Check(ctx, r.snap)
	part.Findings = whole.Findings
	return part, err
}

// subtree is a snapshot that lists only some of its files.
type subtree struct {
	*snapshot.Snapshot
	paths []string
}

func (s subtree) Paths() []string { return s.paths }
