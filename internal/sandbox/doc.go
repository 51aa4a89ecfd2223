// Package sandbox confines agents, and the code that they write.
//
// A [Sandbox] knows the machine, a [Policy] says what one program may use, and a
// [Box] is the two together. [Box.Run] runs a script that ends when we do, and
// [Box.Wrap] rewrites an agent's command so that it can outlive us. Both first
// settle the policy into a cell: plain data that lists the mounts, the network's
// rules and the files of a private home. bubblewrap builds the cell on Linux,
// and Seatbelt on macOS.
//
// On Linux the processes are:
//
//	nightshift, or an agent's keeper    serves the proxy
//	└ bwrap
//	  └ init                            pid 1 inside; its exit ends all the others
//	    └ the program
//
// The keeper and init are this same executable: see [Main]. init listens on the
// private loopback and passes the listeners out over a socket, so nothing inside
// relays traffic, and it exits when that socket closes.
//
// The program's environment passes through them under disguised names, so that
// variables such as LD_PRELOAD have no hold on the processes that run outside.
package sandbox
