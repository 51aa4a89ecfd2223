//go:build !linux

package realagent

import "errors"

func isolate() error {
	return errors.New("only Linux has the network namespaces that keep them offline")
}
