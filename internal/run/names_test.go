package run

import (
	"strings"
	"testing"
)

func TestAWorkflowIDFitsTemporalsColumn(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a", 252)
	first, second := WorkflowID("shop", long+"1"), WorkflowID("shop", long+"2")
	if len(first) > 255 || first == second || WorkflowID("shop", long[:246]) != "aks.shop."+long[:246] {
		t.Errorf("the IDs are %s and %s", first, second)
	}
}
