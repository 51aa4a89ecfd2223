// Package e2e tests and measures nightshift as a person uses it: the built binary,
// real git, and the real Claude Code and Codex talking to a scripted model.
//
// A test starts from a world, which is one person with a home, both agents, a
// crontab of their own and a project. It runs commands there, and judges by what
// they print, what the model was asked, and what is left on disk and in the process
// table. The tests need Linux and .ci/install-agents. For the long form of the crash
// tests, which takes minutes:
//
//	go test ./e2e -run AnyMoment -timeout 1h -args -kills 200
//
// The build tag slow adds the ways to stop a todo list.
//
// docs/performance.md explains the benchmarks.
package e2e
