//go:build !unix

package workspace

import (
	"errors"
	"io/fs"
	"os"

	"nightshift/internal/git"
)

// Store.Open refuses this system, so nothing gets this far.

func openFolder(string) (*os.File, map[string]fs.FileMode, error) {
	return nil, nil, errors.ErrUnsupported
}

func statAt(*os.File, string) (git.Stat, error) { return git.Stat{}, errors.ErrUnsupported }
