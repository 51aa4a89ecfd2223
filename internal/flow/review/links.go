package review

import (
	"context"
	"slices"

	"nightshift/internal/deadlinks"
	"nightshift/internal/engine"
	"nightshift/internal/finding"
	"nightshift/internal/store"
	"nightshift/internal/text"
)

// checkLinks always covers the whole project, since a link breaks when its target
// changes as well as when it does.
func (r *run) checkLinks(ctx context.Context) (engine.Result, error) {
	checked, err := deadlinks.Check(ctx, r.snap)
	if err != nil {
		return engine.Result{}, err
	}
	dead := slices.DeleteFunc(checked.Findings, func(f finding.Finding) bool { return excluded(f.File, r.Config.Review.Exclude) })
	seen, err := engine.Commit(ctx, r.job, r.step("links"), func(tx *store.Tx) (sighting, error) {
		if err := tx.SaveCoverage(ctx, store.Coverage{Pair: r.pair(), Snapshot: r.snap.ID, Files: checked.Files}); err != nil {
			return sighting{}, err
		}
		m := r.memoryOf(r.job.Project, r.task, &backlog{snap: r.snap})
		m.askedAt = r.job.CreatedAt
		return m.record(ctx, tx, report{findings: dead})
	})
	if err != nil {
		return engine.Result{}, err
	}
	r.include(seen)
	return r.finish(false, text.Plural(checked.Links, "link")+" in "+text.Plural(checked.Files, "file")+" checked", r.found())
}
