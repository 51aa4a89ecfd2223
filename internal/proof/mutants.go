package proof

import (
	"context"
	"fmt"
	"slices"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/mutate"
)

// Mutants are tried until this many have run, built, or hung.
const maxMutants, maxBuilt, maxHung = 24, 12, 2

// breakOnPurpose looks for a mutant that fails an assertion of a test which cannot run on the base.
func (t *trial) breakOnPurpose(ctx context.Context, unbuilt []witness) (finding, error) {
	const needsNewCode = " needs the new code to run at all, "
	witnesses := slices.DeleteFunc(slices.Clone(unbuilt), func(w witness) bool { return w.test != nil && !w.test.Asserts })
	if len(witnesses) == 0 {
		return finding{how: subject(unbuilt) + needsNewCode + "and asserts nothing; an assertion on its results would prove it."}, nil
	}
	t.narrow(witnesses)
	mutants := mutate.Mutants(t.mutable(), func(function string) bool {
		return slices.ContainsFunc(witnesses, func(w witness) bool { return w.test != nil && w.test.Names(function) })
	})
	var tried, built, hung int
	// A test that passes with a function as it was shows nothing about the change to it.
	idle := map[mutate.Function]bool{}
	for _, m := range mutants {
		if tried == maxMutants || built == maxBuilt || hung == maxHung {
			break
		}
		if idle[m.Function] {
			continue
		}
		tried++
		broken := mutated(t.Sources, m)
		r, err := t.run(ctx, t.batches, broken, "mutant", t.limit)
		if err != nil {
			return finding{}, err
		}
		if killers := slices.DeleteFunc(slices.Clone(witnesses), func(w witness) bool { return r.tests[w.id].Outcome != lang.Failed }); len(killers) > 0 {
			return t.confirm(ctx, broken, killers, fmt.Sprintf("passes with the change and fails when the new code is broken on purpose (%s:%d, %s).", m.Path, m.Line, m.What))
		}
		if r.timedOut {
			hung++
		} else if len(r.tests) > 0 {
			built++
		}
		idle[m.Function] = m.Restores && !slices.ContainsFunc(witnesses, func(w witness) bool { return r.tests[w.id].Outcome != lang.Passed })
	}
	if built == 0 {
		return finding{how: subject(witnesses) + needsNewCode + "and no way was found to break that code; a test that also runs on the old code would prove it."}, nil
	}
	return finding{how: subject(witnesses) + needsNewCode + "and no assertion failed when that code was broken on purpose; an assertion on its results would prove it."}, nil
}

func (t *trial) mutable() []mutate.File {
	var files []mutate.File
	for _, f := range t.Sources {
		files = append(files, mutate.File{Path: f.Path, Before: string(f.Before.Content), After: string(f.After.Content), Dialect: f.Language.Dialect(), Code: f.Code()})
	}
	return files
}
