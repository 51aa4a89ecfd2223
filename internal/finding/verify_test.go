package finding

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type files map[string]string

func (f files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

func (f files) ReadFile(path string) ([]byte, error) {
	content, ok := f[path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return []byte(content), nil
}

func (f files) verifier() *Verifier { return NewVerifier(f, "/snap/shop") }

const cart = `package db

func (c *Cart) Add(item Item) error {
	total := c.total + item.Price
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total = total
	return nil
}

func (c *Cart) Load(name string) error {
	query := "SELECT * FROM carts WHERE owner = '" + name + "'"
	rows, _ := c.db.Query(query)
	c.items = scan(rows)
	return nil
}

func Register(form Form) {
	store.Put("username", form.Username)
	store.Put("password", form.Password)
}

func (c *Cart) Archive(query string) {
	log.Println("archiving old carts")
	rows, _ := c.db.Query(query)
	archive.WriteAll(rows)
}
`

func TestVerifyFindsTheFile(t *testing.T) {
	v := files{"db/cart.go": cart, "a/util.go": "x", "b/util.go": "x", "README.md": "x", "docs/README.md": "x"}.verifier()
	for cited, want := range map[string]string{
		"./db/cart.go": "db/cart.go", "/snap/shop/db/cart.go": "db/cart.go", `db\cart.go`: "db/cart.go",
		"cart.go": "db/cart.go", "DB/Cart.GO": "db/cart.go", "Cart.go": "db/cart.go", "/db/cart.go": "db/cart.go",
		"file:///snap/shop/db/cart.go": "db/cart.go", "readme.md": "README.md",
		"util.go": "", "art.go": "", "db": "", "": "", "../shop/db/cart.go": "", "/snap/shop2/db/cart.go": "",
	} {
		got := v.Verify(Finding{File: cited, Line: 1, Summary: "kept"})
		if got.Verified != (want != "") || got.Verified && got.File != want || got.Summary != "kept" {
			t.Errorf("Verify(%q) = %+v, want the file %q", cited, got, want)
		}
	}
}

func TestVerifyShowsTheCode(t *testing.T) {
	v := files{
		"a": "\ufeff1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n", "bin": "\x7fELF\x00\n", "empty": "",
		"long": "\t" + strings.Repeat("é ", 95) + "secret0123456789 and more",
	}.verifier()
	for _, c := range []struct {
		file     string
		line     int
		verified bool
		code     Excerpt
	}{
		{"a", 1, true, Excerpt{1, []string{"1", "2", "3"}}},
		{"a", 4, true, Excerpt{2, []string{"2", "3", "4", "5", "6"}}},
		{"a", 6, true, Excerpt{4, []string{"4", "5", "6"}}},
		{"a", 7, false, Excerpt{}},
		{"a", 0, true, Excerpt{}},
		{"bin", 1, true, Excerpt{}},
		{"empty", 0, true, Excerpt{}},
		{"empty", 1, false, Excerpt{}},
		{"long", 1, true, Excerpt{1, []string{"\t" + strings.Repeat("é ", 95) + "…"}}},
	} {
		claimed := Finding{File: c.file, Line: c.line, Verified: true, Code: Excerpt{9, []string{"made up"}}}
		if got := v.Verify(claimed); got.Verified != c.verified || !cmp.Equal(got.Code, c.code) {
			t.Errorf("%s: got %+v, want %v with %+v", claimed.Place(), got, c.verified, c.code)
		}
	}
}

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cart) }

func TestRelocate(t *testing.T) {
	const race = "\ttotal := c.total + item.Price\n"
	for _, c := range []struct {
		name string
		line int
		now  files
		want string
	}{
		{"unchanged", 4, files{"cart.go": cart}, "cart.go:4"},
		{"shifted", 4, files{"cart.go": "\n\n" + cart}, "cart.go:6"},
		{"reformatted", 4, files{"cart.go": edited("\t", "    ", " + ", "+", "\n", "\r\n")}, "cart.go:4"},
		{"among new neighbours", 4, files{"cart.go": "func add() {\n" + race + "}\n"}, "cart.go:2"},
		{"a line that repeats", 15, files{"cart.go": strings.Repeat("\n", 7) + cart}, "cart.go:22"},
		{"a blank line", 10, files{"cart.go": "\n" + cart}, "cart.go:11"},
		{"renamed", 4, files{"basket.go": cart, "other.go": race}, "basket.go:4"},
		{"moved out", 4, files{"cart.go": "package db\n", "add.go": "\n" + cart}, "add.go:5"},
		{"its own file comes first", 4, files{"a.go": cart, "cart.go": "\n" + cart}, "cart.go:5"},
		{"a whole file moved", 0, files{"db/cart.go": "new"}, "db/cart.go"},
		{"mended", 4, files{"cart.go": edited(race, "")}, ""},
		{"mended, with a twin left", 13, files{"cart.go": edited("_ := c.db.Query(query)\n\tc.", "err := c.db.Query(query)\n\tc.")}, ""},
		{"an idiom elsewhere", 8, files{"cart.go": "func f() error {\n\tg()\n\treturn nil\n}\n", "b.go": "return nil\n}"}, ""},
		{"deleted", 4, files{"other.go": "x\n" + race}, ""},
		{"a whole file deleted", 0, files{"other.go": cart}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			old := files{"cart.go": cart}.verifier().Verify(Finding{File: "cart.go", Line: c.line})
			v := c.now.verifier()
			got, ok := v.Relocate(old, append(c.now.Paths(), "missing.go"))
			want := old
			if c.want != "" {
				want = v.Verify(got)
			}
			if ok != (c.want != "") || ok && got.Place() != c.want || !cmp.Equal(got, want) {
				t.Errorf("got %+v, %v; want %q", got, ok, c.want)
			}
		})
	}
}

func TestRelocateLeavesAnUnverifiedFinding(t *testing.T) {
	f := Finding{File: "nowhere.go", Line: 3}
	if got, ok := (files{}).verifier().Relocate(f, nil); !ok || !cmp.Equal(got, f) {
		t.Errorf("got %+v, %v", got, ok)
	}
}

func TestRedactedAndCutLinesStillMatch(t *testing.T) {
	source := "func connect() {\n\tdial(host, \"hunter2\", " + strings.Repeat("option(1), ", 40) + ")\n}\n"
	old := files{"a.go": source}.verifier().Verify(Finding{File: "a.go", Line: 2, Summary: "hardcoded password"})
	old.Code.Lines[1] = strings.Replace(old.Code.Lines[1], "hunter2", "[redacted]", 1)

	v := files{"a.go": "\n\n\n" + strings.ReplaceAll(source, "\t", "        ")}.verifier()
	if got, ok := v.Relocate(old, nil); !ok || got.Line != 5 {
		t.Errorf("Relocate = %+v, %v; want line 5", got, ok)
	}
	again := v.Verify(Finding{File: "a.go", Line: 5, Summary: "anyone with the binary can log in"})
	if got := Match([]Record{{Finding: old}}, []Finding{again}); got[0] != 0 {
		t.Error("Match took the finding for a new one")
	}
	mended := files{"a.go": strings.Replace(source, `"hunter2"`, "secret", 1)}.verifier()
	if got, ok := mended.Relocate(old, nil); ok {
		t.Errorf("Relocate found mended code at %s", got.Place())
	}
}

func TestEveryLineIsFollowedThroughAShift(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	before := files{"cart.go": cart}.verifier()
	for line := 1; line <= strings.Count(cart, "\n"); line++ {
		shift := random.IntN(50)
		after := files{"cart.go": strings.Repeat("// padding\n", shift) + cart}.verifier()
		old := before.Verify(Finding{File: "cart.go", Line: line, Summary: "this is wrong"})
		got, ok := after.Relocate(old, nil)
		if !ok || got.Line != line+shift || Match([]Record{{Finding: old, State: Dismissed}}, []Finding{got})[0] != 0 {
			t.Errorf("line %d shifted by %d: lost, or found at %d", line, shift, got.Line)
		}
	}
}
