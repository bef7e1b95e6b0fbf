package simulation

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
)

// The oracle reads the annotations for itself. It knows only the values that stories give them.

const (
	nightly      = "daily 02:00-04:00 UTC"
	workingHours = "daily 07:00-20:00 UTC"
)

// policy returns the value that counts. On Rancher's cluster, stories set none that is weaker than a default.
func (c *cluster) policy(annotation string) string {
	return cmp.Or(c.onConfig[annotation], c.onRancher[annotation], c.defaults[annotation])
}

func (c *cluster) windowShut() bool {
	hour := time.Now().UTC().Hour()
	return c.policy(api.AnnotationWindow) == nightly && (hour < 2 || hour >= 4)
}

var datePattern = regexp.MustCompile(`\d{4}-\d\d-\d\d`)

func (c *cluster) frozen() bool {
	const name = api.AnnotationFreeze
	return c.onConfig[name] != "none" &&
		slices.Contains(datePattern.FindAllString(c.both(name)+c.defaults[name], -1), today())
}

func today() string { return time.Now().UTC().Format(time.DateOnly) }

// mayBe reports whether the power annotation lets a pool, or the cluster, be stopped or started.
func (c *cluster) mayBe(pool string, stop bool) bool {
	value, _, _ := strings.Cut(c.policy(api.AnnotationPower), "@")
	for order := range strings.SplitSeq(value, ";") {
		name, order, forPool := strings.Cut(strings.TrimSpace(order), "=")
		if !forPool {
			name, order = "", name
		}
		if name == pool && order != "" {
			return strings.Contains(order, workingHours) || (order == "stopped") == stop
		}
	}
	return false
}
