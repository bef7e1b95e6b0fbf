package aks

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
)

func onImage(fragments ...string) func(*Cluster, Pool) bool {
	return func(_ *Cluster, pool Pool) bool {
		return slices.ContainsFunc(fragments, func(fragment string) bool {
			return strings.Contains(strings.ToLower(pool.NodeImage), fragment)
		})
	}
}

// retirements are from the notices in Microsoft's documentation of AKS, the earliest first.
var retirements = []struct {
	what, ends string
	cluster    func(*Cluster) bool
	pool       func(*Cluster, Pool) bool
}{
	{what: "HTTP application routing", ends: "2025-03-03", cluster: func(c *Cluster) bool {
		return ptr.Deref(c.HTTPApplicationRouting, false)
	}},
	{what: "the basic load balancer", ends: "2025-09-30", cluster: func(c *Cluster) bool {
		return c.LoadBalancerSKU == "basic"
	}},
	{
		what: "availability sets", ends: "2025-09-30",
		pool: func(_ *Cluster, p Pool) bool { return p.AvailabilitySet },
	},
	{what: "Azure Linux 2", ends: "2025-11-30", pool: onImage("cblmariner-v2", "azurelinux-v2")},
	{what: "Windows Server 2019", ends: "2026-03-01", pool: onImage("windows-2019")},
	{what: "network policy azure on Windows", ends: "2026-09-30", pool: func(c *Cluster, p Pool) bool {
		return c.NetworkPolicy == "azure" && p.OSType == Windows
	}},
	{what: "Ubuntu 20.04", ends: "2027-03-17", pool: onImage("ubuntu-2004")},
	{what: "Ubuntu 22.04", ends: "2027-06-30", pool: onImage("ubuntu-2204")},
	{what: "kubenet", ends: "2028-03-31", cluster: func(c *Cluster) bool { return c.NetworkPlugin == "kubenet" }},
	{what: "Windows Server 2022", ends: "2028-06-30", pool: onImage("windows-2022")},
	{what: "network policy azure", ends: "2028-09-30", cluster: func(c *Cluster) bool {
		return c.NetworkPolicy == "azure"
	}},
}

// Retiring returns what the cluster uses that Azure is retiring, the earliest first.
func Retiring(c *Cluster) (used []api.Retirement) {
	for _, r := range retirements {
		found := api.Retirement{What: r.what, Ends: r.ends}
		for _, pool := range c.Pools {
			if r.pool != nil && r.pool(c, pool) {
				found.Pools = append(found.Pools, pool.Name)
			}
		}
		if found.Pools != nil || r.cluster != nil && r.cluster(c) {
			used = append(used, found)
		}
	}
	return used
}

// imageDate matches the end of an image's name: 202511.07.0 or 2020.06.10 for Linux, and 20348.2700.240911 for Windows.
var imageDate = regexp.MustCompile(`-20(\d\d)\.?(\d\d)\.(\d\d)(?:\.\d+)?$|-\d{5}\.\d+\.(\d{6})$`)

// ImageDate returns the day on which a node image was built, or zero if its name does not tell.
func ImageDate(image string) time.Time {
	parts := imageDate.FindStringSubmatch(image)
	if parts == nil {
		return time.Time{}
	}
	date, _ := time.Parse("060102", strings.Join(parts[1:], "")) // Zero if the digits are no date.
	return date
}

// ImageKind returns the name of a node image without its date. All pools of one kind in a region get the same image.
func ImageKind(image string) string { return strings.ToLower(imageDate.ReplaceAllString(image, "")) }

// ImageIsBehind reports whether an image is older than the latest. That one may have been read before the image.
func ImageIsBehind(image, latest string) bool {
	if ImageKind(image) != ImageKind(latest) || ImageDate(image).IsZero() {
		return !strings.EqualFold(image, latest)
	}
	return cmp.Or(ImageDate(image).Compare(ImageDate(latest)),
		cmp.Compare(strings.ToLower(image), strings.ToLower(latest))) < 0
}
