//go:build !unix

package workspace

import (
	"errors"

	"nightshift/internal/git"
)

// folder cannot be opened here, where Store.Open has already refused.
type folder struct{ stat git.Stat }

func openFolder(string) (folder, error)     { return folder{}, errors.ErrUnsupported }
func (folder) close()                       {}
func (folder) child(string) (status, error) { return status{}, errors.ErrUnsupported }

func (lock) try() (bool, error) { return false, errors.ErrUnsupported }
func (lock) release()           {}
