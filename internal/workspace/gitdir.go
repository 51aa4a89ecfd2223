package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// workBranch is what the top of a tree has checked out. Submodules are detached.
const workBranch = heads + "nightshift"

// writeGitDir makes the .git that the agent and the checks use. Our git never does.
func (c checkout) writeGitDir(ctx context.Context, head, content string) error {
	gitDir, m := filepath.Join(c.dir, ".git"), c.mirror
	shallow, err := os.ReadFile(m.path("shallow"))
	if ignoreMissing(err) != nil {
		return err
	}
	files := maps.Clone(m.settings.files)
	files["config"] = m.configFor(gitDir)
	files["objects/info/alternates"] = m.path("objects") + "\n"
	files["shallow"] = string(shallow)
	if files["HEAD"] = head + "\n"; c.prefix == "" {
		files["HEAD"], files[workBranch] = "ref: "+workBranch+"\n", head+"\n"
	}
	if err := errors.Join(writeFiles(gitDir, files), os.MkdirAll(filepath.Join(gitDir, "refs"), 0o777)); err != nil {
		return err
	}
	if head != content {
		if c, err = c.indexAt(ctx, head); err != nil {
			return err
		}
	}
	return copyFile(c.index, filepath.Join(gitDir, "index"))
}

// indexAt returns the checkout with a second index, which is at another commit.
func (c checkout) indexAt(ctx context.Context, commit string) (checkout, error) {
	other := c
	other.index = c.path(headIndex)
	if err := forkIndex(c.index, other.index); err != nil {
		return other, err
	}
	if err := other.git().Run(ctx, "read-tree", "--reset", commit); err != nil {
		return other, err
	}
	x, err := c.mirror.readIndex(other.index)
	if err != nil {
		return other, err
	}
	return other, other.hideSettings(ctx, x)
}

func (m *Mirror) configFor(gitDir string) string {
	name, email := m.user.identity("author")
	settings := append(m.settings.config(gitDir), "core.bare=false", "user.name="+name, "user.email="+email,
		"commit.gpgSign=false", "gc.auto=0", "maintenance.auto=false", "submodule.active=.")
	if m.settings.lfs {
		settings = append(settings, "filter.lfs.process=git-lfs filter-process", "filter.lfs.required=true")
	}
	var text strings.Builder
	text.WriteString(m.config)
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		dot := strings.LastIndexByte(key, '.')
		fmt.Fprintf(&text, "[%s]\n\t%s = %s\n", key[:dot], key[dot+1:], quote(value))
	}
	return text.String()
}

// ownHead returns what the HEAD of the checkout's own .git resolves to, if anything.
// It is the agent's text, and need not be an id.
func (c checkout) ownHead() string {
	head := c.readOwn("HEAD")
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	if !symbolic {
		return head
	}
	if tip := c.readOwn(ref); tip != "" {
		return tip
	}
	packed := strings.Fields(c.readOwn("packed-refs"))
	if i := slices.Index(packed, ref); i > 0 {
		return packed[i-1]
	}
	return ""
}

// readOwn returns the start of a file in that .git, or "". It follows no link out
// of the checkout, and waits for no FIFO.
func (c checkout) readOwn(name string) string {
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return ""
	}
	defer root.Close()
	file, err := root.OpenFile(".git/"+name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return strings.TrimSpace(string(content))
}

// descendsFrom reports whether the checkout's own HEAD is known to descend from a
// commit. Git reads objects from that .git and nothing else, and not for long.
func (c checkout) descendsFrom(ctx context.Context, commit string) bool {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	descends, _ := contains(ctx, c.mirror.borrowing(filepath.Join(c.dir, ".git", "objects")), c.ownHead(), commit)
	return descends
}
