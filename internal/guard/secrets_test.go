package guard

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"nightshift/internal/change"
	"nightshift/internal/redact"
)

const (
	base62 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	base16 = "0123456789abcdef"
)

// generated is a random secret. Secrets are built here so that no scanner finds one in this file.
func generated(seed uint64, alphabet string, length int) string {
	random, secret := rand.New(rand.NewPCG(seed, 1)), make([]byte, length)
	for i := range secret {
		secret[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(secret)
}

var (
	token      = "ghp_" + generated(1, base62, 36)
	privateKey = pem("PRIVATE KEY", generated(2, base62, 64))
)

func pem(label, body string) string {
	return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n"
}

func TestAddedSecrets(t *testing.T) {
	for _, test := range []struct{ path, content, want string }{
		{"a.go", "package a\r\n\r\nconst t = \"" + token + "\"", "Line 3 of a.go adds what looks like an access token."},
		{"a_test.go", token, "access token"},
		{"a.bin", "\x00\xff" + token + "\x00", "access token"},
		{"a.ps1", "\xff\xfe" + strings.Join(strings.Split(token, ""), "\x00") + "\x00", "access token"},
		{"a.py", `KEY = """` + privateKey, "a private key"},
		{"a.py", "db_password = '" + generated(3, base62, 12) + "'", "a password or a key"},
		{"compose.yml", "url: postgres://app:Tr0ub4dor3x@db/shop", "a password or a key"},
		{"tests/a.py", "api_key = '" + generated(4, base16, 32) + "'", "a password or a key"},
		{".env", "DEBUG=1", "holds keys or passwords"},
		{"deploy/server.p12", "\x30\x82", "holds keys or passwords"},
		{"deploy/id_ed25519", privateKey, "a private key"},

		{".env.example", "API_KEY=your-key-here\nDB_PASSWORD=changeme", ""},
		{".env", "", ""},
		{"ca.pem", pem("CERTIFICATE", generated(5, base62, 64)), ""},
		{"login_test.go", `password := "hunter2"; other := User{Password: "Tr0ub4dor&3"}; apiKey := "test-api-key-0123456789"`, ""},
		{"login.spec.ts", `const password = "correct horse battery staple 1"; const secret = "a-very-long-signing-value-for-jwt"`, ""},
		{"compose.yml", "POSTGRES_PASSWORD=postgres\nurl: postgres://app:admin2024@db/shop", ""},
		{"a.py", "password = os.environ['DB_PASSWORD']\nsecret = 'InvalidClientSecretError'", ""},
		{"README.md", "AKIA" + "IOSFODNN7EXAMPLE ghp_" + strings.Repeat("x", 36) + " sk-" + strings.Repeat("aB3", 16), ""},
		{"a_test.go", "key := `" + pem("PRIVATE KEY", "notakey") + "`", ""},
	} {
		wantDetail(t, Rules{}, Secret, test.want, added(test.path, test.content))
	}
}

func TestOnlyNewSecretsCount(t *testing.T) {
	wantDetail(t, Rules{}, Secret, "", edited("a.go", "t = "+token, "// moved\n\tother = "+token))
	wantDetail(t, Rules{}, Secret, "", edited("a.go", token, ""))
	wantDetail(t, Rules{}, Secret, "", added("new.pem", privateKey), deleted("old.pem", privateKey))
	wantDetail(t, Rules{}, Secret, "", edited(".env", "A=1", "A=2"))
	wantDetail(t, Rules{}, Secret, "Line 2", edited("a.go", token, token+"\nghp_"+generated(6, base62, 36)))
	wantDetail(t, Rules{}, Secret, "holds keys", edited(".npmrc", "fund=false", "//host/:_auth=abcd"))
}

func TestOwnSecretsHoldAndAreNeverShown(t *testing.T) {
	const own = "test-plainwords"
	r := redact.New([]string{"DEPLOY_TOKEN=" + own})
	for _, file := range []change.File{
		added("a_test.go", own),
		added("a.txt", base64.StdEncoding.EncodeToString([]byte("user:"+own))),
		added("requirements.txt", own+"==1"),
		link(own, "/"+own),
	} {
		objections := Examine(change.Set{Files: []change.File{file}}, false, Rules{Local: true}, r)
		if shown := fmt.Sprint(objections); !strings.Contains(shown, "one of your own secrets. true") || strings.Contains(shown, own) {
			t.Errorf("%s: %s", file.Path, shown)
		}
	}
}

func TestGeneratedSecretsAreSeldomTakenForMadeUp(t *testing.T) {
	const tries = 2000
	for _, test := range []struct {
		kind     redact.Kind
		alphabet string
		length   int
	}{{redact.Token, base62, 95}, {redact.Positioned, base62, 20}, {redact.Positioned, base16, 32}} {
		missed := 0
		for seed := range uint64(tries) {
			if judge(test.kind, generated(seed, test.alphabet, test.length), true) == "" {
				missed++
			}
		}
		if missed > tries/200 {
			t.Errorf("%+v: missed %d of %d", test, missed, tries)
		}
	}
}

func BenchmarkExamine(b *testing.B) {
	code := strings.Repeat("\tif err := run(ctx, options.Path); err != nil { // key: value\n", 500)
	var set change.Set
	for i := range 20 {
		set.Files = append(set.Files, edited(fmt.Sprintf("internal/app/file%d.go", i), code, code+"}"))
	}
	for b.Loop() {
		Examine(set, false, Rules{}, nil)
	}
}
