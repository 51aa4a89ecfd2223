package sandbox

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestClipKeepsHeadAndTail(t *testing.T) {
	const stream, head, tail = "abcdefghijklmnopqrstuvwxyz", 7, 5
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		input := stream[:random.IntN(len(stream)+1)]
		var got strings.Builder
		c := clip{to: &got, head: head, keep: tail}
		for rest := input; rest != ""; {
			rest = rest[must(c.Write([]byte(rest[:random.IntN(len(rest)+1)]))):]
		}
		check(c.flush())
		want := input
		if lost := len(input) - head - tail; lost > 0 {
			want = fmt.Sprintf("%s\nnightshift: %d bytes of output are left out here\n%s", input[:head], lost, input[head+lost:])
		}
		if got.String() != want {
			t.Fatalf("%q became %q, want %q", input, got.String(), want)
		}
	}
}
