package settings_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/settings"
)

func parse(t *testing.T, annotation string) *settings.Document {
	t.Helper()
	doc, err := settings.Parse(annotation)
	if err != nil {
		t.Fatal(err)
	}
	return &doc
}

func TestEverySpellingMeansTheSame(t *testing.T) {
	t.Parallel()
	const want = `{"cluster":{"oidcIssuerProfile":{"enabled":true},"sku":{"tier":"Standard"}},"pools":{"cheap":{"spotMaxPrice":-1,"tags":{"Cost":"010"}}}}`
	const plain = "cluster:\n  sku: {tier: Standard}\n  oidcIssuerProfile:\n    enabled: true\npools:\n  cheap: " +
		"{spotMaxPrice: -1, tags: {Cost: 010}} # a comment\nmaintenance:\n"
	for name, annotation := range map[string]string{
		"JSON": want, "YAML": plain, "from Windows": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"with a marker":         "---\n" + plain,
		"other case and quotes": `{Cluster: {SKU: {Tier: standard}, oidcissuerprofile: {enabled: "True"}}, POOLS: {Cheap: {spotmaxprice: "-1.0", tags: {Cost: "010"}}}}`,
		"JSON with tabs":        "{\n\t" + want[1:],
	} {
		if got := parse(t, annotation).String(); got != want {
			t.Errorf("%s reads as %s", name, got)
		}
	}
}

func TestAMistakeIsNamedByItsPath(t *testing.T) {
	t.Parallel()
	aliases := "pools: {a: &p {tags: {" + strings.Repeat("k: v, ", 300) + "}}" + strings.Repeat(", b: *p", 30) + "}"
	for annotation, want := range map[string]string{
		`cluster: {securityProfile: {workloadIdentiy: {enabled: true}}}`: `cluster.securityProfile: unknown name "workloadIdentiy"; the nearest is "workloadIdentity"`,
		`clusters: {}`:                                                            `unknown name "clusters"; the nearest is "cluster"`,
		`maintenance: {defaults: {}}`:                                             `maintenance: unknown name "defaults"; the nearest is "default"`,
		`cluster: {enableRBAC: maybe}`:                                            `cluster.enableRBAC: "maybe" is not of the type boolean`,
		`cluster: {sku: Standard}`:                                                `cluster.sku: it takes names with values`,
		`cluster: {sku: {tier: [Standard]}}`:                                      `cluster.sku.tier: it takes a value of the type string`,
		`cluster: {sku: {tier: null}}`:                                            `cluster.sku.tier: it has no value`,
		`cluster: {sku: {tier: a, Tier: b}}`:                                      `cluster.sku: it has "tier" twice`,
		`cluster: {fqdn: x}`:                                                      `cluster.fqdn: it cannot be set here, since it is read-only`,
		`pools: {work: {vmSize: x}}`:                                              `pools.work.vmSize: it cannot be set here, since the spec has it, as vmSize`,
		`pools: {work: {spotMaxPrice: .nan}}`:                                     `pools.work.spotMaxPrice: ".nan" is not of the type number`,
		`pools: {my-pool: {}}`:                                                    `pools: "my-pool" is neither the name of a node pool`,
		`cluster: {windowsProfile: {adminPassword: hunter2}}`:                     `it is a secret`,
		`cluster: {httpProxyConfig: {httpProxy: "http://me:hunter2@proxy"}}`:      `cluster.httpProxyConfig.httpProxy: the URL has a password`,
		`cluster: {upgradeSettings: {overrideSettings: {forceUpgrade: true}}}`:    `it drains through disruption budgets`,
		`maintenance: {default: {timeInWeek: [{day: Monday, hourSlots: [one]}]}}`: `maintenance.default.timeInWeek.0.hourSlots.0: "one" is not of the type integer`,
		"cluster: {}\n---\npools: {}":                                             "more than one YAML document",
		"cluster: {":                                                              "neither YAML nor JSON",
		strings.Repeat(" ", settings.MaxSize+1):                                   "may have 16 KiB",
		aliases:                                                                   "twice",
	} {
		if _, err := settings.Parse(annotation); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80s: got %v, want %q", annotation, err, want)
		}
	}
}

func TestAValueThatTheSDKLacksIsLeftToAzure(t *testing.T) {
	t.Parallel()
	doc := parse(t, `{pools: {work: {osSKU: Ubuntu3004}}, cluster: {disableLocalAccounts: true, autoUpgradeProfile: {upgradeChannel: none}}}`)
	cautions := doc.Cautions()
	if doc.Pool("work", false).Text("osSKU") != "Ubuntu3004" || len(cautions) != 2 ||
		!strings.Contains(cautions[0], `pools.work.osSKU: "Ubuntu3004" is not one of`) ||
		!strings.Contains(cautions[1], "Rancher fetches the admin kubeconfig") {
		t.Errorf("it reads as %s, with the warnings %q", doc, cautions)
	}
}

func TestAPoolsNameWinsOverEveryPoolAndWindowsGetsNothingOfLinux(t *testing.T) {
	t.Parallel()
	doc := parse(t, `pools: {"*": {osSKU: AzureLinux, tags: {a: b}}, old: {osSKU: Ubuntu}}`)
	got := []string{
		doc.Pool("work", false).Text("osSKU"), doc.Pool("old", false).Text("osSKU"),
		doc.Pool("win", true).Text("osSKU"), doc.Pool("win", true).Text("tags.a"),
	}
	if want := []string{"AzureLinux", "Ubuntu", "", "b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestComparisonIsByMeaning(t *testing.T) {
	t.Parallel()
	const live = `{"sku":{"name":"Base"},"properties":{"autoScalerProfile":{"expander":"random","scan-interval":"10s"},
		"addonProfiles":{"azurePolicy":{"enabled":true,"config":{"version":"v2"}}},"supportPlan":"kubernetesofficial",
		"aadProfile":{"adminGroupObjectIDs":["0A000000-0000-0000-0000-000000000000","b"]},"upgradeSettings":{"overrideSettings":{"until":"2027-01-01T01:00:00+01:00"}}}}`
	for annotation, want := range map[string]string{
		`{sku: {tier: Free}, disableLocalAccounts: false, supportPlan: KubernetesOfficial, autoScalerProfile: {scan-interval: 10s}}`: "",
		`{addonProfiles: {azurepolicy: {enabled: true, config: {other: null}}}}`:                                                     "",
		`{aadProfile: {adminGroupObjectIDs: [b, 0a000000-0000-0000-0000-000000000000]}}`:                                             "",
		`{upgradeSettings: {overrideSettings: {until: 2027-01-01T00:00:00Z}}}`:                                                       "",
		`{sku: {tier: Standard}}`: "sku.tier Free harmless;",
		`{addonProfiles: {azurepolicy: {config: {version: null}}}}`: "addonProfiles.azurepolicy.config.version " +
			"v2 harmless;",
		`{aadProfile: {adminGroupObjectIDs: [b]}}`:           `aadProfile.adminGroupObjectIDs ["0A000000-0000-0000-0000-000000000000","b"] harmless;`,
		`{storageProfile: {blobCSIDriver: {enabled: true}}}`: "storageProfile.blobCSIDriver.enabled  rolls nodes;",
		`{autoUpgradeProfile: {nodeOSUpgradeChannel: Unmanaged}}`: "autoUpgradeProfile.nodeOSUpgradeChannel  " +
			"rolls nodes;",
	} {
		var got strings.Builder
		for _, d := range parse(t, "cluster: "+annotation).Cluster().Differences(settings.Cluster, json.RawMessage(live)) {
			fmt.Fprintf(&got, "%s %s %s;", d.Name(), d.From, d.Risk)
		}
		if got.String() != want {
			t.Errorf("%s differs in %q, want %q", annotation, &got, want)
		}
	}
}

func TestCompletionOffersNamesAndValues(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"c": "cluster.", "cluster.sku.T": "cluster.sku.tier",
		"cluster.sku.tier=":   "cluster.sku.tier=Free cluster.sku.tier=Premium cluster.sku.tier=Standard",
		"pools.work.kubeletC": "pools.work.kubeletConfig.", "nothing.": "",
	} {
		if got := strings.Join(settings.Complete(typed), " "); got != want {
			t.Errorf("%q is completed to %q, want %q", typed, got, want)
		}
	}
}

// What can be read is written in a form that reads the same, since the record stores that form.
func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		`{cluster: {sku: {tier: Standard}, addonProfiles: {a: {config: {b: null}}}}, pools: {"*": &p {osSKU: AzureLinux}, cheap: {spotMaxPrice: -1}, b: *p}}`,
		"maintenance:\n  default:\n    timeInWeek:\n    - {day: Monday, hourSlots: [1]}\n  " +
			"aksManagedAutoUpgradeSchedule: null", "pools.work.tags.a.b=c # d", "&a {cluster: *a}",
		"pools.a.tags.\xa9=0", `pools: {a: {tags: {b: "\x7f"}}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		settings.Complete(written)
		for _, read := range []func(string) (settings.Document, error){settings.Parse, settings.ParseAssignment} {
			doc, err := read(written)
			if err != nil || len(doc.String()) > settings.MaxSize {
				continue
			}
			doc.Cautions()
			doc.Cluster().Differences(settings.Cluster, json.RawMessage(written))
			if again, err := settings.Parse(doc.String()); err != nil || again.String() != doc.String() {
				t.Errorf("%q is written as %s, which reads as %s (%v)", written, &doc, &again, err)
			}
		}
	})
}
