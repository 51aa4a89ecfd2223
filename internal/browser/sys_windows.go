package browser

import (
	"errors"
	"os"
	"os/exec"
)

func ownGroup(*exec.Cmd) {}

func killGroup(*exec.Cmd) {}

func socketPair() (ours, theirs *os.File, err error) {
	return nil, nil, errors.New("browser tests run on Linux and macOS only; on Windows, use WSL")
}
