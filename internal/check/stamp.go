package check

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
)

// SetupStamp is a digest of the set-up commands, and of the tree's lockfiles and manifests. Set-up
// must run again when it changes. It includes the tree's place, since a virtual environment cannot move.
func (p Plan) SetupStamp(treeProjectDir, treeRoot string) (string, error) {
	sum := sha256.New()
	if len(p.Setup) > 0 {
		tree, err := os.OpenRoot(treeRoot)
		if err != nil {
			return "", err
		}
		defer tree.Close()
		fmt.Fprintf(sum, "%q %q %s", treeProjectDir, p.Env, spell(p.Setup))
		for _, file := range (&globber{tree, map[string][]string{}}).match(p.Inputs) {
			if err := hashFile(sum, tree, file); err != nil {
				return "", err
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

func hashFile(sum io.Writer, tree *os.Root, name string) error {
	// An agent may have left anything here. What is no file of the tree counts as missing.
	if info, err := tree.Stat(name); err == nil && info.Mode().IsRegular() {
		file, err := tree.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		fmt.Fprintf(sum, "%q %d\n", name, info.Size())
		_, err = io.Copy(sum, file)
		return err
	}
	return nil
}

// globber matches patterns in a tree. It lists a folder only where a pattern has a wildcard, and
// only once.
type globber struct {
	tree   *os.Root
	listed map[string][]string
}

// match lists the paths that the patterns may stand for, sorted. They need not exist.
func (g *globber) match(patterns []string) []string {
	var all []string
	for _, pattern := range patterns {
		paths := []string{"."}
		for part := range strings.SplitSeq(pattern, "/") {
			var deeper []string
			for _, dir := range paths {
				deeper = append(deeper, g.below(dir, part)...)
			}
			paths = deeper
		}
		all = append(all, paths...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (g *globber) below(dir, pattern string) (paths []string) {
	if !strings.ContainsAny(pattern, `*?[\`) {
		return []string{path.Join(dir, pattern)}
	}
	if _, ok := g.listed[dir]; !ok {
		g.listed[dir] = namesIn(g.tree, dir)
	}
	for _, name := range g.listed[dir] {
		// What set-up itself leaves must not change the stamp.
		isLeft := name == "node_modules" || name[0] == '.' && pattern[0] != '.'
		if matches, _ := path.Match(pattern, name); matches && !isLeft {
			paths = append(paths, path.Join(dir, name))
		}
	}
	return paths
}
