package emulator

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// SupportPlan is a plan under which AKS offers a version.
type SupportPlan string

// The support plans.
const (
	KubernetesOfficial SupportPlan = "KubernetesOfficial"
	LongTermSupport    SupportPlan = "AKSLongTermSupport"
)

// Version is a minor version of Kubernetes that AKS offers.
type Version struct {
	// Minor is such as "1.33".
	Minor string `json:"minor"`
	// Patches are full versions, such as "1.33.5".
	Patches []string `json:"patches"`
	// Plans, if empty, means KubernetesOfficial alone.
	Plans []SupportPlan `json:"plans,omitempty"`
	// Default marks the version of a cluster that names none.
	Default bool `json:"default,omitempty"`
	// Preview marks a version that is not yet generally available.
	Preview bool `json:"preview,omitempty"`
}

// DefaultVersions returns the catalogue of a subscription that sets none.
func DefaultVersions() []Version {
	return []Version{
		{Minor: "1.29", Patches: []string{"1.29.0", "1.29.7", "1.29.15"}},
		{Minor: "1.30", Patches: []string{"1.30.0", "1.30.6", "1.30.14"}},
		{Minor: "1.31", Patches: []string{"1.31.0", "1.31.8", "1.31.13"}},
		{Minor: "1.32", Patches: []string{"1.32.0", "1.32.7", "1.32.9"}},
		{Minor: "1.33", Patches: []string{"1.33.0", "1.33.2", "1.33.5"}, Default: true},
		{Minor: "1.34", Patches: []string{"1.34.0", "1.34.2"}},
		{Minor: "1.35", Patches: []string{"1.35.0", "1.35.7"}},
	}
}

func (v Version) plans() []SupportPlan {
	if len(v.Plans) == 0 {
		return []SupportPlan{KubernetesOfficial}
	}
	return v.Plans
}

func (v Version) validate() error {
	minor, ok := parseRelease(v.Minor)
	if !ok || !minor.isAlias() {
		return fmt.Errorf("minor %q is not of the form 1.33", v.Minor)
	}
	for _, patch := range v.Patches {
		if r, ok := parseRelease(patch); !ok || r.isAlias() || r.minor != minor.minor {
			return fmt.Errorf("patch %q is not a full version of %s", patch, v.Minor)
		}
	}
	for _, plan := range v.Plans {
		if plan != KubernetesOfficial && plan != LongTermSupport {
			return fmt.Errorf("plan %q is neither %s nor %s", plan, KubernetesOfficial, LongTermSupport)
		}
	}
	return nil
}

// release is Kubernetes 1.minor.patch. A negative patch stands for the alias "1.minor".
type release struct{ minor, patch int }

var releasePattern = regexp.MustCompile(`^1\.(\d{1,4})(?:\.(\d{1,4}))?$`)

func parseRelease(s string) (release, bool) {
	parts := releasePattern.FindStringSubmatch(s)
	if parts == nil {
		return release{}, false
	}
	minor, _ := strconv.Atoi(parts[1]) // The pattern lets only digits through.
	patch, _ := strconv.Atoi(cmp.Or(parts[2], "-1"))
	return release{minor, patch}, true
}

func (r release) isAlias() bool { return r.patch < 0 }

func (r release) String() string { return fmt.Sprintf("1.%d.%d", r.minor, r.patch) }

func (r release) compare(other release) int {
	return cmp.Or(cmp.Compare(r.minor, other.minor), cmp.Compare(r.patch, other.patch))
}

// offer is one patch in the catalogue.
type offer struct {
	release
	Version
}

// catalogue is what a region offers, oldest first.
type catalogue []offer

var defaultCatalogue = newCatalogue(DefaultVersions())

func newCatalogue(versions []Version) catalogue {
	var offers catalogue
	for _, v := range versions {
		for _, patch := range v.Patches {
			if r, ok := parseRelease(patch); ok {
				offers = append(offers, offer{r, v})
			}
		}
	}
	slices.SortFunc(offers, func(a, b offer) int { return a.compare(b.release) })
	return offers
}

func (sub *Subscription) catalogue() catalogue {
	if sub.settings.Versions == nil {
		return defaultCatalogue
	}
	return newCatalogue(sub.settings.Versions)
}

// under narrows the catalogue to one support plan.
func (offers catalogue) under(plan SupportPlan) catalogue {
	return slices.DeleteFunc(slices.Clone(offers), func(o offer) bool { return !slices.Contains(o.plans(), plan) })
}

// usable narrows the catalogue to what a cluster on a plan may run.
func (offers catalogue) usable(plan SupportPlan) catalogue {
	if plan == LongTermSupport {
		return offers
	}
	return offers.under(KubernetesOfficial)
}

func (offers catalogue) has(r release) bool {
	return slices.ContainsFunc(offers, func(o offer) bool { return o.release == r })
}

func (offers catalogue) hasMinor(minor int) bool {
	return slices.ContainsFunc(offers, func(o offer) bool { return o.minor == minor })
}

func (offers catalogue) defaultMinor() string {
	var minor string
	for _, o := range offers {
		if o.Default {
			return o.Minor
		}
		if !o.Preview {
			minor = o.Minor
		}
	}
	return minor
}

// resolve turns what a request says into a full version. An alias means the
// first of the known releases that is of its minor, or else the newest patch.
func (offers catalogue) resolve(wanted string, known ...release) (release, bool) {
	r, ok := parseRelease(wanted)
	if !ok || !r.isAlias() {
		return r, ok
	}
	for _, k := range known {
		if k.minor == r.minor {
			return k, true
		}
	}
	for _, o := range slices.Backward(offers) {
		if o.minor == r.minor {
			return o.release, true
		}
	}
	return r, false
}

// upgrades lists where a control plane on a plan may go in one step.
func (offers catalogue) upgrades(from release, plan SupportPlan) catalogue {
	official, longTerm := offers.under(KubernetesOfficial), offers.under(LongTermSupport)
	supported := official.hasMinor(from.minor)
	var targets catalogue
	for _, o := range offers.usable(plan) {
		next := o.minor <= from.minor+1
		toLongTerm := plan == LongTermSupport && longTerm.hasMinor(o.minor) && (longTerm.hasMinor(from.minor) || !supported)
		toOldest := !supported && len(official) > 0 && o.minor == official[0].minor
		if o.compare(from) > 0 && (next || toLongTerm || toOldest) {
			targets = append(targets, o)
		}
	}
	return targets
}

func (offers catalogue) names() []string {
	names := []string{}
	for _, o := range offers {
		names = append(names, o.String())
	}
	return names
}

func (offers catalogue) String() string { return strings.Join(offers.names(), ", ") }

// profile is the form that an upgrade profile gives to the offers.
func (offers catalogue) profile(current release, osType string) object {
	var upgrades []object
	for _, o := range offers {
		upgrades = append(upgrades, withoutEmpty(object{
			"kubernetesVersion": o.String(), "isPreview": o.Preview,
		}, "isPreview"))
	}
	return object{"kubernetesVersion": current.String(), "osType": osType, "upgrades": upgrades}
}

// listVersions knows no cluster, so its upgrades include those that only a
// cluster with long-term support may take.
func (c *call) listVersions() *reply {
	if refused := checkLocation(c.location, regionType); refused != nil {
		return refused.reply()
	}
	offers := c.sub.catalogue()
	values := []object{}
	var patches object
	for i, o := range offers {
		if i == 0 || offers[i-1].minor != o.minor {
			patches = object{}
			values = append(values, withoutEmpty(object{
				"version": o.Minor, "isDefault": o.Default, "isPreview": o.Preview,
				"capabilities": object{"supportPlan": o.plans()}, "patchVersions": patches,
			}, "isDefault", "isPreview"))
		}
		patches[o.String()] = object{"upgrades": offers.upgrades(o.release, LongTermSupport).names()}
	}
	return jsonReply(http.StatusOK, object{"values": values})
}
