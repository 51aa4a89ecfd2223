//go:build linux && !slow

package realagent

const slow = false
