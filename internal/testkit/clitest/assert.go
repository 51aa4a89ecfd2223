package clitest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Golden ends the test unless got is the file in testdata. Paths are from the world's root.
func (w *World) Golden(name, got string) {
	w.tb.Helper()
	path, got := filepath.Join("testdata", name), strings.ReplaceAll(got, filepath.Dir(w.Home), "")
	if *update {
		must(w.tb, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	must(w.tb, err)
	Equal(w.tb, got, string(want))
}

// Equal ends the test unless the values are equal. An empty slice or map equals nil.
func Equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		tb.Fatalf("(-want +got):\n%s", diff)
	}
}

// Contains ends the test unless text has each of the parts.
func Contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

// Lacks ends the test if text has any of the parts.
func Lacks(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			tb.Fatalf("want no %q in:\n%s", part, text)
		}
	}
}
