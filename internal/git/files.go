package git

import (
	"context"
	"strings"
)

// File is a path that the index names or that the ignore rules let through. A
// tracked one may be gone from the disk.
type File struct {
	Path string
	// Repository marks a submodule or an untracked repository, whose own files
	// are not listed.
	Repository bool
	// Sparse marks a path that the checkout may leave out on purpose.
	Sparse bool
}

const submoduleMode = "160000"

// Files visits the tracked and the unignored files, in no set order and, during
// a merge, some more than once. Untracked folders with a name in skip count as
// ignored. An error from visit ends the listing and is returned.
func (r *Repo) Files(ctx context.Context, skip []string, visit func(File) error) error {
	args := []string{"ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"}
	for _, name := range skip {
		args = append(args, "--exclude="+name+"/")
	}
	return r.git.Records(ctx, args, func(record string) error {
		file := parseFile(record)
		if file.Path == "." { // the folder itself is a submodule that is not checked out
			return nil
		}
		return visit(file)
	})
}

// parseFile reads "? path" or "tag mode id stage\tpath".
func parseFile(record string) File {
	tag, rest, _ := strings.Cut(record, " ")
	if tag == "?" {
		path, nested := strings.CutSuffix(rest, "/")
		return File{Path: path, Repository: nested}
	}
	_, path, _ := strings.Cut(rest, "\t")
	return File{
		Path:       strings.TrimSuffix(path, "/"),
		Repository: strings.HasPrefix(rest, submoduleMode),
		Sparse:     tag == "S",
	}
}
