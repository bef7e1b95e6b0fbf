package lifecycle_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestOnlyAnApprovalUsesUpAHash(t *testing.T) {
	oneAzure(t, rig.InProcess, rig.Rancher215, func(t *testing.T, c *cluster) {
		c.startNeedingApproval()
		c.WaitSettled()
		askAndWithdraw := func() (hash string) {
			c.save(controlPlaneAt("1.30.6"))
			hash = c.waitHeld("upgrade the control plane to 1.30.6")
			c.save(controlPlaneAt("1.29.0"))
			c.WaitSettled()
			return hash
		}
		first := askAndWithdraw()
		if again := askAndWithdraw(); again != first {
			t.Errorf("the hash has changed from %s to %s, though nobody has approved anything", first, again)
		}

		// No plan accepts this approval, since it comes too late.
		c.Annotate(api.AnnotationApprove, first)
		c.WaitSettled()
		second := askAndWithdraw()
		if second == first {
			t.Error("an approval fits a later plan")
		}
		if again := askAndWithdraw(); again != second {
			t.Errorf("an approval that is used up has changed the hash from %s to %s", second, again)
		}
	})
}
