// Package deadlinks finds the links, images and anchors in a project's Markdown
// and HTML that lead nowhere inside the project. It never uses the network.
//
// A link is reported only if no plausible reading of it leads anywhere. A plain
// Markdown file is read as GitHub shows it. A page of a generated site is served
// from an address that only its generator knows, so its links get the benefit of
// every usual layout, and its anchors of every usual way to make one.
//
// Not checked: URLs with a scheme, links that leave the project, placeholders,
// files that a build would make, and pages that are templates, fixtures or
// someone else's code.
package deadlinks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"nightshift/internal/finding"
	"nightshift/internal/text"
)

// Tree is a project's files. Its methods are called from several goroutines.
type Tree interface {
	// Paths lists, sorted, every file whose content can be read.
	Paths() []string
	ReadFile(path string) ([]byte, error)
	// Exists reports whether path, in this very case, is a file or a folder of
	// the project, also one whose content is withheld.
	Exists(path string) bool
}

// Report is the outcome of a [Check].
type Report struct {
	// Findings are in order of file and line, and not yet verified.
	Findings []finding.Finding
	// Files is how many pages were read, and Links how many links into the
	// project they hold.
	Files, Links int
}

// Check follows the links of every page in tree. A missing file or image is a
// Medium finding, and a missing anchor a Low one. A finding's line is the one on
// which the target is written, so for a reference link that of its definition.
func Check(ctx context.Context, tree Tree) (Report, error) {
	names := slices.DeleteFunc(slices.Clone(tree.Paths()), func(name string) bool { return !isOwnPage(name) })
	pages := make([]*page, len(names))
	err := inParallel(ctx, len(names), func(i int) error {
		data, err := tree.ReadFile(names[i])
		switch {
		case err == nil:
			pages[i] = parsePage(names[i], text.Decode(data))
		case !errors.Is(err, fs.ErrNotExist): // else deleted since it was listed
			return fmt.Errorf("check the links of %s: %w", names[i], err)
		}
		return nil
	})
	if err != nil {
		return Report{}, err
	}
	pages = slices.DeleteFunc(pages, func(p *page) bool { return p == nil })

	return newProject(tree, pages).check(ctx, pages)
}

// maxSuggestions is how many findings get a fix: a near match costs far more to
// find than a dead link does.
const maxSuggestions = 1000

func (p *project) check(ctx context.Context, pages []*page) (Report, error) {
	dead, followed := make([][]deadLink, len(pages)), make([]int, len(pages))
	err := inParallel(ctx, len(pages), func(i int) error {
		dead[i], followed[i] = p.checkPage(ctx, pages[i])
		return ctx.Err()
	})
	if err != nil {
		return Report{}, err
	}
	report := Report{Files: len(pages)}
	for _, n := range followed {
		report.Links += n
	}
	for i, d := range slices.Concat(dead...) {
		if i < maxSuggestions {
			if near := d.near(); near != "" {
				d.Fix = fmt.Sprintf("Link to `%s`.", near)
			}
		}
		report.Findings = append(report.Findings, d.Finding)
	}
	return report, nil
}

// inParallel calls do for 0 to n-1, one call for each processor at a time.
func inParallel(ctx context.Context, n int, do func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() error {
			for ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					return nil
				}
				if err := do(i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
