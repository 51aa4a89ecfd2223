package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
)

// A helper is this executable, with a role and then the program as arguments.
const (
	keeperRole = "nightshift-sandbox-keeper"
	initRole   = "nightshift-sandbox-init"

	ordersVariable = "NIGHTSHIFT_SANDBOX"
	disguise       = "NIGHTSHIFT_SANDBOX_ENV_"

	// exitHelperFailed is what env(1) exits with when it fails itself.
	exitHelperFailed = 125
)

var mainCalled atomic.Bool

// Main must be the first call in main, and in the TestMain of any package that
// uses a sandbox. If this process was started as one of the sandbox's helpers it
// does that job and exits, and otherwise it returns at once.
func Main() {
	mainCalled.Store(true)
	if len(os.Args) < 3 {
		return
	}
	var job func(argv []string) (int, error)
	switch os.Args[1] {
	case keeperRole:
		job = keep
	case initRole:
		job = beInit
	default:
		return
	}
	code, err := job(os.Args[2:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "nightshift:", err)
		code = exitHelperFailed
	}
	syscall.Exit(code) // os.Exit would pause for a second under the race detector
}

// self is the executable to start as a helper.
func self() (string, error) {
	if !mainCalled.Load() {
		return "", errors.New("sandbox.Main was not called, so this executable cannot be its own helper")
	}
	return os.Executable()
}

// helperEnv carries a helper's orders, and the environment of the program that
// it is to run. Arguments would show both to every user of the machine.
func helperEnv(orders any, env []string) ([]string, error) {
	encoded, err := json.Marshal(orders)
	carried := []string{ordersVariable + "=" + string(encoded)}
	for _, pair := range env {
		carried = append(carried, disguise+pair)
	}
	return carried, err
}

// readHelperEnv undoes [helperEnv].
func readHelperEnv(orders any) (env []string, err error) {
	for _, pair := range os.Environ() {
		if inner, ok := strings.CutPrefix(pair, disguise); ok {
			env = append(env, inner)
		} else if strings.HasPrefix(pair, "NIGHTSHIFT_TREE=") { // how package proc knows its own on macOS
			env = append(env, pair)
		}
	}
	if err := json.Unmarshal([]byte(os.Getenv(ordersVariable)), orders); err != nil {
		return nil, fmt.Errorf("read the sandbox's orders: %w", err)
	}
	return env, nil
}
