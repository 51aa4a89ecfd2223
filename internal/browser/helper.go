package browser

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"syscall"
)

// A helper is this executable, with a role as its one argument.
const (
	driverRole = "nightshift-browser-driver"
	filesRole  = "nightshift-browser-files"

	ordersVariable = "NIGHTSHIFT_DRIVER_ORDERS"
	selfVariable   = "NIGHTSHIFT_EXECUTABLE"
)

var mainCalled atomic.Bool

// Main must follow sandbox.Main in main, and in the TestMain of any package that
// calls [Run]. If this process was started as one of this package's helpers it
// does that job and exits, and otherwise it returns at once.
func Main() {
	mainCalled.Store(true)
	if len(os.Args) != 2 {
		return
	}
	var err error
	switch os.Args[1] {
	case driverRole:
		err = beDriver()
	case filesRole:
		err = http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.FileServer(http.Dir(".")))
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "nightshift:", err)
		syscall.Exit(1)
	}
	syscall.Exit(0) // os.Exit would pause for a second under the race detector
}

// self is the executable to start as a helper.
func self() (string, error) {
	if !mainCalled.Load() {
		return "", errors.New("browser.Main was not called, so this executable cannot drive a browser")
	}
	return os.Executable()
}
