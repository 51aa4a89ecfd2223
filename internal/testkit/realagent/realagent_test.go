package realagent

import (
	"net"
	"os/exec"
	"strings"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

func TestTheAgentsAreTheCheckoutsOwnAndOffline(t *testing.T) {
	person := New(t, "http://127.0.0.1:1")
	addresses, err := net.InterfaceAddrs()
	if err != nil || len(addresses) == 0 {
		t.Fatalf("got the addresses %v and %v, want loopback's", addresses, err)
	}
	for _, address := range addresses {
		if !address.(*net.IPNet).IP.IsLoopback() {
			t.Errorf("the namespace has the address %v", address)
		}
	}

	cmd := exec.CommandContext(t.Context(), "sh", "-c", "command -v claude && command -v codex")
	cmd.Env = person.Environ
	if found, err := cmd.Output(); err != nil || strings.Count(string(found), "/.cache/agents/") != 2 {
		t.Errorf("got %q and %v, want both agents from .cache/agents", found, err)
	}
}
