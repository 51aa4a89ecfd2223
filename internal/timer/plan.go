package timer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const homeVariable = "NIGHTSHIFT_HOME"

var assignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*=`) })

// Plan says how and when the timer calls nightshift.
type Plan struct {
	// Binary, Home and Log are absolute paths, with Log inside Home.
	Binary, Home, Log string
	// Env is NAME=value pairs, such as PATH; NIGHTSHIFT_HOME comes from Home. It
	// is no place for secrets, because cron copies it to the system log.
	Env []string
	// Minutes are when `run` fires, in every hour.
	Minutes []int
	// DigestHour and DigestMinute are when `digest --if-due` fires, in local time.
	DigestHour, DigestMinute int
}

// Environ is the environment of a nightshift that the timer starts for the user
// whose environment is current.
func (p Plan) Environ(current []string) []string {
	user := environment(current)
	name := cmp.Or(user.get("LOGNAME"), user.get("USER"))
	given := []string{"HOME=" + user.get("HOME"), "LOGNAME=" + name, "SHELL=/bin/sh", "PATH=/usr/bin:/bin"}
	if runtime.GOOS == "darwin" { // launchd is a little more generous
		given = append(given, "USER="+name, "TMPDIR="+user.get("TMPDIR"), "PATH=/usr/bin:/bin:/usr/sbin:/sbin")
	}
	return lastOfEach(append(given, p.variables()...))
}

// variables are what the timer sets. The old block had no Home.
func (p Plan) variables() []string {
	if p.Home == "" {
		return p.Env
	}
	return lastOfEach(slices.Concat(p.Env, []string{homeVariable + "=" + p.Home}))
}

// addVariable is the inverse of variables.
func (p *Plan) addVariable(variable string) {
	if home, ok := strings.CutPrefix(variable, homeVariable+"="); ok {
		p.Home = home
	} else {
		p.Env = append(p.Env, variable)
	}
}

func lastOfEach(variables []string) []string {
	var kept []string
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		kept = slices.DeleteFunc(kept, func(earlier string) bool { return strings.HasPrefix(earlier, name+"=") })
		kept = append(kept, variable)
	}
	return kept
}

func (p Plan) validate() error {
	paths := []string{p.Binary, p.Home, p.Log}
	for _, text := range slices.Concat(paths, p.Env) {
		if strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("a timer cannot hold the line break or control character in %q; rename or unset it", text)
		}
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("a timer needs an absolute path, not %q", path)
		}
	}
	if inside, err := filepath.Rel(p.Home, p.Log); err != nil || inside == "." || !filepath.IsLocal(inside) {
		return fmt.Errorf("the timer's log %s must be inside %s", p.Log, p.Home)
	}
	for _, variable := range p.Env {
		if !assignment().MatchString(variable) {
			return fmt.Errorf("the timer's variable %q is not NAME=value", variable)
		}
	}
	if len(p.Minutes) == 0 {
		return errors.New("a timer needs at least one minute at which to run")
	}
	if slices.Min(p.Minutes) < 0 || slices.Max(p.Minutes) > 59 {
		return fmt.Errorf("the timer's minutes %v must be from 0 to 59", p.Minutes)
	}
	if p.DigestHour < 0 || p.DigestHour > 23 || p.DigestMinute < 0 || p.DigestMinute > 59 {
		return fmt.Errorf("the digest time %02d:%02d must be from 00:00 to 23:59", p.DigestHour, p.DigestMinute)
	}
	return nil
}

// createLog makes the log exist, and makes it private even if it did.
func (p Plan) createLog() error {
	if err := os.MkdirAll(filepath.Dir(p.Log), 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(p.Log, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(log.Chmod(0o600), log.Close())
}
