package policy

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/aksflow/aksflow/internal/collect"
)

// Rollback is leave to lower one pool to one version.
type Rollback struct {
	Pool, Version string
	// Image is set if only the node image goes back.
	Image string
	// Mark tells a second rollback to the same version from the first.
	Mark string
}

// String returns the entry as the annotation has it.
func (r Rollback) String() string {
	entry := r.Pool + "=" + r.Version
	if r.Image != "" {
		entry += "/" + r.Image
	}
	if r.Mark != "" {
		entry += "@" + r.Mark
	}
	return entry
}

// JoinRollbacks returns the annotation that has these entries.
func JoinRollbacks(entries []Rollback) string {
	return strings.Join(collect.Union(collect.Map(entries, Rollback.String)), ",")
}

var rollbackPattern = regexp.MustCompile(`^([a-zA-Z0-9]+)\s*=\s*v?(\d+\.\d+(?:\.\d+)?)(?:/([\w.-]+))?(?:@(\S*))?$`)

func (p *Policy) addRollbacks(value string) error {
	for entry := range strings.SplitSeq(value, ",") {
		entry = strings.TrimSpace(entry)
		if entry == "" {
			continue
		}
		parts := rollbackPattern.FindStringSubmatch(entry)
		if parts == nil {
			return fmt.Errorf("%q is not of the form POOL=VERSION, such as work=1.32.7", entry)
		}
		p.Rollbacks = append(p.Rollbacks,
			Rollback{Pool: strings.ToLower(parts[1]), Version: parts[2], Image: parts[3], Mark: parts[4]})
	}
	return nil
}
