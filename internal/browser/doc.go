// Package browser shows that a change works in a real browser.
//
// The coding agent lists [Step]s, and [Run] takes them in headless Chromium
// against the project's dev server. The server and the page are the agent's code,
// so all of it happens in one sandbox, on that sandbox's loopback:
//
//	nightshift      redacts the report, and writes the evidence
//	└ the sandbox
//	  └ driver      this same executable: see [Main]
//	    ├ the dev server
//	    └ Chromium
//
// Nothing that the project prints or writes is read as a verdict. The driver
// alone holds the command's output, and writes one report there. It speaks the
// DevTools protocol over an unnamed socket, where a debugging port would be open
// to the server too, and it inspects the page from a JavaScript world that the
// page's scripts cannot alter.
package browser
