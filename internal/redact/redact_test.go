package redact

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"flag"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// filler is n characters of a token. Tokens are built here so that no scanner finds one in this file.
func filler(n int) string { return strings.Repeat("aB3xY7", n)[:n] }

var tokens = []string{
	"sk-ant-api03-" + filler(90), "sk-proj-" + filler(60), "sk-" + filler(48),
	"ghp_" + filler(36), "ghs_" + filler(36), "github_pat_" + filler(82), "glpat-" + filler(20),
	"xoxb-" + "1234567890-" + filler(24), "xapp-1-" + filler(40),
	"AKIA" + strings.ToUpper(filler(16)), "AIza" + filler(35), "ya29." + filler(60), "GOCSPX-" + filler(28),
	"sk_live_" + filler(24), "whsec_" + filler(32), "npm_" + filler(36),
	"123456789:AA" + filler(33), "M" + filler(25) + "." + filler(6) + "." + filler(38),
	"eyJ" + filler(17) + ".eyJ" + filler(40) + "." + filler(43),
}

func TestTokenShapes(t *testing.T) {
	var r *Redactor
	for _, token := range tokens {
		for _, context := range []string{"§", "use § here.", `{"text":"line\n§\n"}`, "x=§&y", "https://host/a/§/b", "q%3D§"} {
			for indent := range shortestToken {
				context := strings.Repeat(" ", indent) + context
				if got, want := r.String(strings.Replace(context, "§", token, 1)), strings.Replace(context, "§", mask, 1); got != want {
					t.Fatalf("got %q, want %q", got, want)
				}
			}
		}
	}
}

// positioned marks each secret with «».
var positioned = []string{
	"postgres://app:«s3cr@t»@db:5432/shop?x=a@b",
	"redis://:«a/b#c»@cache and https://u:«pw»@host",
	"app:«hunter2»@tcp(db:3306)/shop",
	"host=db password=«swordfish» sslmode=disable",
	"Server=db;Pwd=«swordfish»;",
	"https://host/cb?access_token=«abcdefgh»&state=1",
	"https://api.telegram.org/bot«123456789:AA" + filler(33) + "»/getMe",
	"https://hooks.slack.com/services/«T0000/B0000/" + filler(24) + "»",
	"https://discord.com/api/webhooks/123456789012345678/«" + filler(68) + "»",
	"curl -H 'Authorization: Bearer «abc.def-ghi»' -H 'X-Api-Key: «abc12345»'",
	`{"Authorization": "Basic «dXNlcjpwdw==»"}`,
	"sent Bearer «" + filler(20) + "».",
	`password := "«hunter2»"`,
	`const dbPassword = '«supersecret»';`,
	`var apiKey string = "«abcdefghijkl»"`,
	`const SECRET: &str = "«wxyz»";`,
	`if token == "«a1b2c3d4e5»" {`,
	`config["client_secret"] = "«a\"b-c»"`,
	`{"password": "«hunter2»", "user": "bob"}`,
	`{"text":"x\n  password = \"«hunter2»\"\n"}`,
	`:passphrase => "«correct horse battery»"`,
	`secret := []byte("«wxyz»")`,
	"export AWS_SECRET_ACCESS_KEY=«" + filler(20) + "/" + filler(19) + "»\n",
	"  POSTGRES_PASSWORD: «hunter22»\n",
}

func TestSecretsByPosition(t *testing.T) {
	for _, marked := range positioned {
		in := strings.NewReplacer("«", "", "»", "").Replace(marked)
		want := lazy("«.*?»")().ReplaceAllLiteralString(marked, mask)
		if got := New(nil).String(in); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

var harmless = []string{
	"token := lexer.Next()",
	`password = os.Getenv("DB_PASSWORD")`,
	"connect(user=user, password=secret_value)\nlogin(\n    password=self.pw\n)",
	"password=read_password() token=tokens[0]",
	`query := "password=" + pw + "&user=" + user`,
	`const FieldPassword = "password"; const HeaderAPIKey = "X-Api-Key"; secret = "GITHUB_TOKEN"`,
	`token = "identifier"; password = ""; apiKey = "${API_KEY}"; secret: "<your secret>"; password = "****"`,
	`errPassword = "the login was refused"; password_file = "pw123.txt"; privateKey = "~/.ssh/id_ed25519"`,
	"Password: hashed1234,\n  password: string;\n  secret: Optional[str]\nmax_tokens=100000000",
	"commit 3f786850e387550fdab836ed7e6dc881de23001b, id 123e4567-e89b-12d3-a456-426614174000",
	"sha256:" + strings.Repeat("9f86d081", 8),
	"the task-scheduler-configuration-page and .sk-fading-circle-container-large",
	"Send an Authorization: Bearer header; bearer authentication needs a token: see the docs.",
	`"Authorization": "Bearer " + token, "Authorization: Bearer $TOKEN"`,
	"https://host:8080/users/a@b.org ssh://git@host:22/repo http://[::1]:80/@me postgres://%s:%s@host",
	"const begin = \"-----BEGIN PRIVATE KEY-----\"\nconst end = \"-----END PRIVATE KEY-----\"\nreturn",
	"-----BEGIN CERTIFICATE-----\n" + filler(64) + "\n-----END CERTIFICATE-----",
}

func TestOrdinaryTextSurvives(t *testing.T) {
	for _, s := range harmless {
		if got := New(nil).String(s); got != s {
			t.Errorf("%q became %q", s, got)
		}
	}
}

func TestKnownValuesInEveryEncoding(t *testing.T) {
	const secret = `p@ss "w/rd" <&?>>~ é`
	quoted, _ := json.Marshal(secret)
	for _, r := range []*Redactor{New(nil, secret), New([]string{"MY_API_TOKEN=" + secret})} {
		for _, form := range []string{
			secret, strings.Trim(string(quoted), `"`), strings.Trim(fmt.Sprintf("%q", secret), `"`),
			url.QueryEscape(secret), url.PathEscape(secret),
			base64.StdEncoding.EncodeToString([]byte(secret)), base64.URLEncoding.EncodeToString([]byte(secret)),
		} {
			if got := r.String("(" + form + ")"); got != "("+mask+")" {
				t.Errorf("%q became %q", form, got)
			}
		}
		for _, user := range []string{"a:", "ab:", "abc:"} {
			got := r.String(base64.StdEncoding.EncodeToString([]byte(user + secret + "!")))
			if !strings.Contains(got, mask) || len(got) > len(mask)+12 {
				t.Errorf("after %q, got %q", user, got)
			}
		}
	}
}

func TestEnvironment(t *testing.T) {
	for entry, isSecret := range map[string]bool{
		"OPENAI_API_KEY=§": true, "PGPASSWORD=§": true, "SECRET_KEY_BASE=§": true, "GH_PAT=§": true, "GH_TOKEN_2=§": true,
		"DATABASE_URL=postgres://u:§@db/x": true,
		"PWD=§":                            false, "TOKEN_FILE=§": false, "SSH_AUTH_SOCK=§": false, "GIT_AUTHOR_NAME=§": false,
		"GIT_CONFIG_KEY_0=§": false, "STRIPE_PUBLIC_KEY=§": false, "MAX_TOKENS=§": false, "SSH_KEY=/home/§/.ssh/id": false,
	} {
		got := New([]string{strings.Replace(entry, "§", "some-value", 1)}).String("/home/some-value/.ssh/id")
		if strings.Contains(got, mask) != isSecret {
			t.Errorf("with %s, got %q", entry, got)
		}
	}
	const prose = "true, the postgres password is a word"
	if got := New([]string{"USE_TOKEN=true", "POSTGRES_PASSWORD=postgres"}, "", "a").String(prose); got != prose {
		t.Errorf("short and stock values made it %q", got)
	}
}

func TestPrivateKeys(t *testing.T) {
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed([]byte(filler(32))))
	if err != nil {
		t.Fatal(err)
	}
	body := append([]byte(strings.Repeat(string(der), 3)), "end"...) // the last line is short
	lines := strings.Split(strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: body}))), "\n")
	masked := []string{lines[0], mask, mask, mask, mask, lines[5]}

	for name, layout := range map[string]func([]string) string{
		"file":          func(l []string) string { return strings.Join(l, "\r\n") + "\r\n" },
		"in code":       func(l []string) string { return "key := `" + strings.Join(l, "\n") + "`\nreturn" },
		"in JSON":       func(l []string) string { return `{"pem": "` + strings.Join(l, `\n`) + `\n", "n": 1}` },
		"joined":        func(l []string) string { return `"` + strings.Join(l, "\\n\" +\n\t\"") + `"` },
		"encrypted":     func(l []string) string { return l[0] + "\nProc-Type: 4,ENCRYPTED\n\n" + strings.Join(l[1:], "\n") },
		"first lines":   func(l []string) string { return "some prose\n" + strings.Join(l[:3], "\n") + "\nand more prose" },
		"last lines":    func(l []string) string { return "some prose\n" + strings.Join(l[3:], "\n") + "\nmore" },
		"with a gutter": func(l []string) string { return "  7 | " + strings.Join(l[4:], "\n  8 | ") },
	} {
		if got, want := New(nil).String(layout(lines)), layout(masked); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
	if got, want := New(nil).String(strings.Join(lines, " ")), strings.Join(slices.Delete(masked, 1, 2), " "); got != want {
		t.Errorf("on one line: got %q, want %q", got, want)
	}
}

func checkInvariants(t rapid.TB, secret, s string) {
	r := New(nil, secret)
	got := r.String(s)
	if again := r.String(got); again != got {
		t.Fatalf("%q became %q, then %q", s, got, again)
	}
	if strings.Count(got, "\n") != strings.Count(s, "\n") {
		t.Fatalf("%q became %q, on other lines", s, got)
	}
	if secret = strings.TrimSpace(secret); len(secret) >= 4 {
		for part := range strings.SplitSeq(got, mask) {
			if strings.Contains(part, secret) {
				t.Fatalf("%q is still in %q", secret, got)
			}
		}
	}
}

func TestInvariants(t *testing.T) {
	secrets := []string{"redacted", "two\nlines", "aaaa"}
	parts := append([]string{"\n", " ", `"`, "=", "a", mask}, secrets...)
	for _, samples := range [][]string{tokens, positioned, harmless} {
		parts = append(parts, samples...)
	}
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "parts"), "")
		checkInvariants(t, rapid.SampledFrom(secrets).Draw(t, "secret"), s)
	})
}

func FuzzString(f *testing.F) {
	for _, s := range append(positioned, harmless...) {
		f.Add("hunter2", s)
	}
	f.Fuzz(func(t *testing.T, secret, s string) { checkInvariants(t, secret, s) })
}

func BenchmarkSourceCode(b *testing.B) {
	source, err := os.ReadFile("redact.go")
	if err != nil {
		b.Fatal(err)
	}
	r, s := New([]string{"API_TOKEN=" + filler(40)}), string(source)
	b.SetBytes(int64(len(s)))
	for b.Loop() {
		r.String(s)
	}
}

func TestFindTellsKindsApart(t *testing.T) {
	s := "password = 'hunter2'\n" + tokens[3] + "\n-----BEGIN PRIVATE KEY-----\n" + filler(64) + "\n(a known one)"
	var got []string
	for _, secret := range New(nil, "known one").Find(s) {
		got = append(got, fmt.Sprint(secret.Kind, " ", s[secret.Start:secret.End]))
	}
	want := []string{fmt.Sprint(Known, " known one"), fmt.Sprint(PrivateKey, " ", filler(64)), fmt.Sprint(Token, " ", tokens[3]), fmt.Sprint(Positioned, " hunter2")}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
