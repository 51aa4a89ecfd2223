// Package snapshot keeps the private copies of projects that reviews read.
//
// A snapshot holds a project's tracked and unignored files as they are on disk,
// those of submodules and nested repositories included. Secrets, agent settings,
// large files and symbolic links are withheld. The project is only ever read.
//
// # Slots and pins
//
// A copy lives in a slot, next to a manifest of what it holds. A holder keeps a
// slot unchanged with a pin, an empty file whose name says everything, so that it
// appears at once and outlives a crash. Takers of an unchanged project share a
// pinned slot. Otherwise a free slot is brought up to date, which costs one git
// listing, a stat of each file and a copy of those that changed.
//
//	locks/<xx>                              orders the work on a project's slots
//	pins/<project>-<n>.<time>.<holder>
//	slots/<project>-<n>/manifest
//	slots/<project>-<n>/tree/.git           ends an agent's search for a repository
//	slots/<project>-<n>/tree/<name>/        the copy, in read-only files
//
// # After a failure
//
// Nothing is synced; a slot is checked instead, and built anew if it fails. The
// manifest is removed before the copy is touched, is written after it, and has a
// checksum. Each file and folder of a finished copy is sealed with one fixed
// modification time, which any later write breaks. After the machine has
// restarted, when writes may have been lost, the copy is hashed again.
package snapshot
