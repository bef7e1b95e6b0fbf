package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// openAt sets a daily window of an hour, in a zone that has no daylight saving
// and is not the machine's. It returns the start, the first full minute after that long.
func (c *cluster) openAt(after time.Duration) time.Time {
	c.t.Helper()
	zone, err := time.LoadLocation("Asia/Kolkata")
	rig.Must(c.t, err)
	start := time.Now().Add(after + time.Minute).Truncate(time.Minute).In(zone)
	c.Annotate(api.AnnotationWindow, fmt.Sprintf("%d %d * * * for 1h in %s", start.Minute(), start.Hour(), zone))
	return start
}

func TestAClosedWindowSaysWhenItOpensAndOnlyApprovingForNowOverridesIt(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher214, func(_ *testing.T, c *cluster) {
		c.start()
		opens := c.openAt(12 * time.Hour)
		c.save(controlPlaneAt("1.30.6"))
		hash := c.waitHeld("upgrade the control plane to 1.30.6")
		c.waitUpdating(fmt.Sprintf(
			"Waiting for cluster [%s] to upgrade the control plane to 1.30.6: the maintenance window opens %s",
			c.Name, opens.Format("Mon 2 Jan 2006 15:04 MST")))

		// An urgent scale-up does not wait, and an ordinary approval opens no window.
		c.Annotate(api.AnnotationApprove, hash)
		c.save(scale("np2", 5))
		c.waitHeld("upgrade the control plane to 1.30.6")
		c.ExpectWrites("PutPool np2")

		c.Annotate(api.AnnotationApprove, hash+":now")
		c.WaitSettled()
		c.ExpectWrites("PutPool np2", "PutCluster")
	})
}

// The wait is up to a minute of real time, so this runs in one setting only.
func TestAnEditOutlastsTheRefresherAndLandsWhenItsWindowOpens(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(t *testing.T, c *cluster) {
		c.start()
		c.openAt(12 * time.Hour)
		c.save(together(controlPlaneAt("1.30.6"), dropPool("np2")))
		c.waitHeld("upgrade the control plane to 1.30.6", "delete node pool [np2]")
		c.expectEditOutlastsRefresher()

		c.keepRefreshing()
		opens := c.openAt(10 * time.Second)
		c.WaitSettled()
		c.ExpectWrites("PutCluster", "DeletePool np2")
		c.ExpectPhases(api.PhaseActive, api.PhaseUpdating, api.PhaseActive)
		for _, write := range c.Sub.Writes()[len(c.Sub.Writes())-len(c.Writes()):] {
			if write.Time.Before(opens) {
				t.Errorf("%s was sent at %s, before the window opened at %s", write.Kind, write.Time, opens)
			}
		}
	})
}
