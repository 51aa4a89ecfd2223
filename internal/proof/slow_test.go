//go:build slow

package proof_test

import "testing"

func TestProveSlowRows(t *testing.T) { runTrials(t, false) }
