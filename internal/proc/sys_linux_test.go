package proc

import (
	"strings"
	"testing"
)

func FuzzParseStat(f *testing.F) {
	for _, name := range []string{"node", "a b", "x) Z 9 9 9 (", "\n", ""} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		got, err := parseStat(7, "7 ("+name+") S 3 7 5 0 -1 4194560 1 0 0 0 0 0 0 0 20 0 1 0 4242 100 10\n")
		if err != nil || got.parent != 3 || got.session != 5 || got.zombie || !strings.HasSuffix(got.Started, "+4242") {
			t.Errorf("parseStat = %+v, %v", got, err)
		}
		_, _ = parseStat(7, name) // must not panic
	})
}
