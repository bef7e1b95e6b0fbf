package plan_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

// sample is one field, changed in a spec or in what Azure shows.
type sample struct {
	// inSpec edits the field, and is nil if no edit can change it.
	inSpec  func(*scene)
	inAzure func(*scene)
	// step is a part of what the edit plans, and drift a part of what is reported.
	step, drift string
}

const everySetting = `{cluster: {sku: {tier: %s}, autoScalerProfile: {expander: %s}}, pools: {work: {osSKU: %s, tags: {cost: %s}}}}`

func (s *scene) configure(values ...any) {
	annotations := map[string]string{
		api.AnnotationSettings: fmt.Sprintf(everySetting, values...), api.AnnotationRotation: "allow",
	}
	s.Policy = must(policy.Parse(annotations, nil))
}

func patched(document json.RawMessage, patch string) json.RawMessage {
	return must(jsonpatch.MergePatch(document, []byte(patch)))
}

// fullScene has a value in every field.
func fullScene() *scene {
	s := newScene()
	spec := &s.Spec
	spec.NodeResourceGroup, spec.NetworkPolicy, spec.OutboundType, spec.LoadBalancerSKU = "nodes", "calico",
		"loadBalancer", "standard"
	spec.DNSServiceIP, spec.ServiceCIDR, spec.PodCIDR = "10.0.0.10", "10.0.0.0/16", "10.244.0.0/16"
	spec.VirtualNetwork, spec.Subnet, spec.VirtualNetworkResourceGroup = "net", "nodes", "rg"
	spec.LinuxAdminUsername, spec.SSHPublicKey, spec.PrivateCluster, spec.PrivateDNSZone = "admin", "key",
		new(false), "none"
	spec.AuthorizedIPRanges, spec.HTTPApplicationRouting, spec.ManagedIdentity, spec.UserAssignedIdentity = []string{
		"192.0.2.0/24",
	}, new(false), new(true), "id"
	spec.Monitoring, spec.LogAnalyticsWorkspaceGroup, spec.LogAnalyticsWorkspaceName = new(true), "logs", "logs"
	work, auto := s.want("work"), pool("auto", api.ModeUser)
	work.AvailabilityZones, work.MaxSurge, work.EnableAutoScaling = []string{"1"}, "1", new(false)
	work.NodeLabels, work.NodeTaints = map[string]string{"tier": "web"}, []string{"tier=web:PreferNoSchedule"}
	auto.EnableAutoScaling, auto.MinCount, auto.MaxCount, auto.VnetSubnetID = new(true), new(int64(1)), new(int64(5)),
		"/subnets/nodes"
	spec.NodePools = append(spec.NodePools, auto, pool("spare", api.ModeUser))
	spec.KubernetesVersion = "1.32.9"
	s.settle()
	s.configure("Standard", "random", "Ubuntu", "a")
	s.Record.Settings = s.Policy.Settings.String()
	s.Observed.MonitorsWithIdentity = true
	s.Observed.Document = []byte(`{"sku":{"tier":"Standard"},"properties":{"autoScalerProfile":{"expander":"random"}}}`)
	s.live("work").Properties = []byte(`{"osSKU":"Ubuntu","tags":{"cost":"a"}}`)
	s.Logs = &aks.Logs{Workspaces: []string{aks.Workspace{Group: "logs", Name: "logs"}.ID("sub")}}
	return s
}

// ofCluster returns the sample of a field of the cluster. Without a step, no edit can change it.
func ofCluster[T any](field func(*api.Spec) *T, edited, drifted T, step, drift string) sample {
	found := sample{inAzure: func(s *scene) { *field(&s.Observed.Spec) = drifted }, step: step, drift: drift}
	if step != "" {
		found.inSpec = func(s *scene) { *field(&s.Spec) = edited }
	}
	return found
}

func fixed(field func(*api.Spec) *string) sample { return ofCluster(field, "", "other", "", `"other"`) }

func ofPool[T any](name string, field func(*api.NodePool) *T, edited, drifted T, step, drift string) sample {
	found := sample{inAzure: func(s *scene) { *field(&s.live(name).NodePool) = drifted }, step: step, drift: drift}
	if step != "" {
		found.inSpec = func(s *scene) { *field(s.want(name)) = edited }
	}
	return found
}

func samples() map[string]sample {
	type spec = api.Spec
	type pool = api.NodePool
	number := func(n int64) *int64 { return &n }
	setting := func(values []any, inAzure func(*scene), step, drift string) sample {
		return sample{func(s *scene) { s.configure(values...) }, inAzure, step, drift}
	}
	inCluster := func(patch string) func(*scene) {
		return func(s *scene) { s.Observed.Document = patched(s.Observed.Document, patch) }
	}
	inPool := func(patch string) func(*scene) {
		return func(s *scene) { s.live("work").Properties = patched(s.live("work").Properties, patch) }
	}
	return map[string]sample{
		"ResourceLocation":            fixed(func(s *spec) *string { return &s.ResourceLocation }),
		"DNSPrefix":                   fixed(func(s *spec) *string { return &s.DNSPrefix }),
		"NodeResourceGroup":           fixed(func(s *spec) *string { return &s.NodeResourceGroup }),
		"NetworkPlugin":               fixed(func(s *spec) *string { return &s.NetworkPlugin }),
		"NetworkPolicy":               fixed(func(s *spec) *string { return &s.NetworkPolicy }),
		"OutboundType":                fixed(func(s *spec) *string { return &s.OutboundType }),
		"LoadBalancerSKU":             fixed(func(s *spec) *string { return &s.LoadBalancerSKU }),
		"DNSServiceIP":                fixed(func(s *spec) *string { return &s.DNSServiceIP }),
		"ServiceCIDR":                 fixed(func(s *spec) *string { return &s.ServiceCIDR }),
		"PodCIDR":                     fixed(func(s *spec) *string { return &s.PodCIDR }),
		"VirtualNetwork":              fixed(func(s *spec) *string { return &s.VirtualNetwork }),
		"VirtualNetworkResourceGroup": fixed(func(s *spec) *string { return &s.VirtualNetworkResourceGroup }),
		"LinuxAdminUsername":          fixed(func(s *spec) *string { return &s.LinuxAdminUsername }),
		"SSHPublicKey":                fixed(func(s *spec) *string { return &s.SSHPublicKey }),
		"PrivateDNSZone":              fixed(func(s *spec) *string { return &s.PrivateDNSZone }),
		"UserAssignedIdentity":        fixed(func(s *spec) *string { return &s.UserAssignedIdentity }),

		"Subnet": {inAzure: func(s *scene) {
			s.Observed.Subnet, s.live("auto").VnetSubnetID = "other", "/subnets/other"
		}, drift: `subnet is "other"`},
		"PrivateCluster": {inAzure: func(s *scene) {
			s.Observed.PrivateCluster, s.Observed.AuthorizedIPRanges = new(true), s.Spec.AuthorizedIPRanges
		}, drift: "privateCluster"},
		"ManagedIdentity": ofCluster(func(s *spec) **bool { return &s.ManagedIdentity }, nil, nil, "", "managedIdentity"),
		"KubernetesVersion": ofCluster(func(s *spec) *string { return &s.KubernetesVersion }, "1.33.5", "1.32.7",
			"upgrade the control plane", "kubernetesVersion"),
		"Tags": ofCluster(func(s *spec) *map[string]string { return &s.Tags }, map[string]string{"team": "b"},
			map[string]string{"team": "c"}, "tags[team]", "[team]"),
		"AuthorizedIPRanges": ofCluster(func(s *spec) *[]string { return &s.AuthorizedIPRanges },
			[]string{"192.0.2.1/32"}, []string{"192.0.2.2/32"}, "authorizedIpRanges", "authorizedIpRanges"),
		"HTTPApplicationRouting": ofCluster(func(s *spec) **bool {
			return &s.HTTPApplicationRouting
		}, new(true), new(true), "update routing", "httpApplicationRouting"),
		"Monitoring": ofCluster(func(s *spec) **bool { return &s.Monitoring }, new(false), new(false),
			"update monitoring", "monitoring"),
		"LogAnalyticsWorkspaceGroup": ofCluster(func(s *spec) *string {
			return &s.LogAnalyticsWorkspaceGroup
		}, "more", "other", "update monitoring", "WorkspaceGroup"),
		"LogAnalyticsWorkspaceName": ofCluster(func(s *spec) *string {
			return &s.LogAnalyticsWorkspaceName
		}, "more", "other", "update monitoring", "WorkspaceName"),
		"NodePools": {
			func(s *scene) { s.drop("spare") }, func(s *scene) { s.vanish("spare") }, "delete spare", "[spare]",
		},

		"Count": ofPool("work", func(p *pool) **int64 { return &p.Count }, number(3), number(10),
			"count: 2 → 3", "count"),
		"MaxPods": ofPool("work", func(p *pool) **int64 { return &p.MaxPods }, number(50), number(60),
			"add worktmp", "maxPods"),
		"VMSize": ofPool("work", func(p *pool) *string { return &p.VMSize }, large, "other",
			"add worktmp", "vmSize"),
		"OSDiskSizeGB": ofPool("work", func(p *pool) **int64 { return &p.OSDiskSizeGB }, number(64), number(256),
			"add worktmp", "osDiskSizeGB"),
		"OSDiskType": ofPool("work", func(p *pool) *string { return &p.OSDiskType }, "Ephemeral", "Ephemeral",
			"add worktmp", "osDiskType"),
		"OSType": ofPool("auto", func(p *pool) *string { return &p.OSType }, "", "Windows", "", "osType"),
		"Mode": ofPool("work", func(p *pool) *string { return &p.Mode }, api.ModeSystem, api.ModeSystem,
			"mode: User → System", "mode"),
		"OrchestratorVersion": ofPool("sys", func(p *pool) *string { return &p.OrchestratorVersion }, "1.32.9",
			"1.31.13", "upgrade sys", "orchestratorVersion"),
		"AvailabilityZones": ofPool("work", func(p *pool) *[]string { return &p.AvailabilityZones }, []string{"2"},
			[]string{"3"}, "add worktmp", "availabilityZones"),
		"MaxSurge": ofPool("work", func(p *pool) *string { return &p.MaxSurge }, "2", "3", "maxSurge: 1 → 2",
			"maxSurge"),
		"MinCount": ofPool("auto", func(p *pool) **int64 { return &p.MinCount }, number(2), number(0),
			"minCount: 1 → 2", "minCount"),
		"MaxCount": ofPool("auto", func(p *pool) **int64 { return &p.MaxCount }, number(6), number(9),
			"maxCount: 5 → 6", "maxCount"),
		"VnetSubnetID": ofPool("auto", func(p *pool) *string { return &p.VnetSubnetID }, "", "/other/nodes",
			"", "vnetSubnetID"),
		"EnableAutoScaling": {inAzure: func(s *scene) {
			s.live("spare").EnableAutoScaling, s.Record.Settled.NodePools[3].EnableAutoScaling = new(true), new(false)
			if spare := plan.FindPool(s.Spec.NodePools, "spare"); spare != nil {
				spare.EnableAutoScaling = new(false)
			}
		}, drift: "enableAutoScaling"},
		"NodeLabels": ofPool("work", func(p *pool) *map[string]string { return &p.NodeLabels },
			map[string]string{"tier": "db"}, nil, "nodeLabels[tier]", "[tier]"),
		"NodeTaints": ofPool("work", func(p *pool) *[]string { return &p.NodeTaints }, []string{"tier=db:PreferNoSchedule"},
			nil, "nodeTaints", "tier:PreferNoSchedule"),

		"sku.tier": setting([]any{"Premium", "random", "Ubuntu", "a"}, inCluster(`{"sku":{"tier":"Free"}}`),
			"sku.tier", "sku.tier"),
		"expander": setting([]any{"Standard", "priority", "Ubuntu", "a"},
			inCluster(`{"properties":{"autoScalerProfile":{"expander":"most-pods"}}}`), "expander", "expander"),
		"osSKU": setting([]any{"Standard", "random", "AzureLinux", "a"}, inPool(`{"osSKU":"AzureLinux"}`),
			"osSKU", "osSKU"),
		"tags.cost": setting([]any{"Standard", "random", "Ubuntu", "b"}, inPool(`{"tags":{"cost":"c"}}`), "tags.cost",
			"tags.cost"),
	}
}

func TestEveryFieldOfASpecHasASample(t *testing.T) {
	t.Parallel()
	// These name the cluster or a pool, or have no effect.
	others := []string{
		"Imported", "ResourceGroup", "ClusterName", "AzureCredentialSecret", "BaseURL", "AuthBaseURL",
		"DockerBridgeCIDR", "Name",
	}
	for _, field := range slices.Concat(reflect.VisibleFields(reflect.TypeFor[api.Spec]()),
		reflect.VisibleFields(reflect.TypeFor[api.NodePool]())) {
		if _, has := samples()[field.Name]; !has && !slices.Contains(others, field.Name) {
			t.Errorf("%s has no sample", field.Name)
		}
	}
}

// together lists the fields that Azure has only as one, so that an edit of one is about the other too.
var together = [][]string{
	{"Monitoring", "LogAnalyticsWorkspaceGroup", "LogAnalyticsWorkspaceName"},
	{"NodePools", "EnableAutoScaling"},
	{"KubernetesVersion", "OrchestratorVersion"},
	{"PrivateCluster", "AuthorizedIPRanges"},
	{"ManagedIdentity", "Monitoring", "LogAnalyticsWorkspaceGroup", "LogAnalyticsWorkspaceName"},
}

func TestWhateverHasChangedInAzureAnEditOfAnotherFieldLeavesIt(t *testing.T) {
	t.Parallel()
	all := samples()
	for driftedName, drifted := range all {
		for editedName, edited := range all {
			related := func(names []string) bool {
				return slices.Contains(names, driftedName) && slices.Contains(names, editedName)
			}
			if edited.inSpec == nil || editedName == driftedName || slices.ContainsFunc(together, related) {
				continue
			}
			s := fullScene()
			edited.inSpec(s)
			drifted.inAzure(s)
			p, _, err := plan.Make(s.Input)
			if err != nil {
				t.Errorf("with %s drifted, the edit of %s fails: %v", driftedName, editedName, err)
				continue
			}
			alone := fullScene()
			edited.inSpec(alone)
			steps := strings.Join(describe(p.Steps()), "; ")
			if !strings.Contains(steps, edited.step) || !slices.Equal(changed(p), changed(alone.claim())) {
				t.Errorf("with %s drifted, the edit of %s changes %q", driftedName, editedName, changed(p))
			}
			if report := strings.Join(p.Report.Drift, "; "); !strings.Contains(report, drifted.drift) {
				t.Errorf("with %s drifted and %s edited, the drift is %q", driftedName, editedName, report)
			}
		}
	}
}

// changed returns what each step of a plan gives a new value.
func changed(p plan.Plan) (changes []string) {
	for _, step := range p.Steps() {
		changes = append(changes, step.Action)
		for _, change := range step.Changes {
			changes = append(changes, change.Field+"="+change.To)
		}
	}
	return changes
}
