package workspace

import (
	"context"
	"slices"
	"strings"
)

// encrypts tells the filters of git-crypt, transcrypt, sops and age from those that
// only tidy a file.
func encrypts(filter string) bool {
	return strings.Contains(filter, "crypt") || strings.Contains(filter, "sops") || filter == "age"
}

// encrypted returns those of the paths that the user's git would encrypt. Ours runs
// no such filter, and would commit them in the clear.
func (s *source) encrypted(ctx context.Context, paths []string) (found []string, err error) {
	configured := false
	for key := range s.config {
		filter, isFilter := strings.CutPrefix(key, "filter.")
		configured = configured || isFilter && encrypts(strings.TrimSuffix(filter, ".clean"))
	}
	if !configured || len(paths) == 0 {
		return nil, nil
	}
	var fields []string // path, attribute and value, for each path
	run := s.git.WithInput(strings.NewReader(strings.Join(paths, "\x00") + "\x00"))
	err = run.Records(ctx, []string{"check-attr", "-z", "--stdin", "filter"}, func(field string) error {
		fields = append(fields, field)
		return nil
	})
	for answer := range slices.Chunk(fields, 3) {
		if len(answer) == 3 && encrypts(answer[2]) {
			found = append(found, answer[0])
		}
	}
	return found, err
}
