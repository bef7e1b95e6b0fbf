package plan_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

func missing(field string) string {
	return "field [" + field + "] must be provided for cluster " + label + " config"
}

func TestEveryProblemOfANewClusterIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name     string
		given    func(*scene)
		problems []string
	}{
		{"a good spec has none", func(s *scene) { s.Spec.NetworkPolicy = "calico" }, []string{}},
		{"an import needs only its name", func(s *scene) {
			s.Spec.Imported, s.Spec.NodePools, s.Spec.DNSPrefix, s.Spec.KubernetesVersion = true, nil, "", ""
		}, []string{}},
		{"the reference is missing", func(s *scene) {
			s.Spec.ResourceLocation, s.Spec.ResourceGroup, s.Spec.AzureCredentialSecret = "", "", ""
		}, []string{
			missing("resourceLocation"),
			missing("resourceGroup"),
			missing("azureCredentialSecret"),
		}},
		{
			"the name is missing",
			func(s *scene) { s.Spec.ClusterName = "" },
			[]string{"field [clusterName] must be provided for cluster [ (id: c-1)] config"},
		},
		{"the names would leave their place in a URL", func(s *scene) {
			s.Spec.ClusterName, s.Spec.ResourceGroup = "a/b", ".."
		}, []string{
			`clusterName "a/b" must be up to 63 letters, digits, hyphens and underscores, with a letter or digit at each end`,
			`resourceGroup ".." must be up to 90 letters, digits and the signs -_.(), and not end in a full stop`,
		}},
		{"the prefix is missing, and Azure may choose the version", func(s *scene) {
			s.Spec.KubernetesVersion, s.Spec.DNSPrefix = "", ""
		}, []string{missing("dnsPrefix")}},
		{"version and prefix are malformed", func(s *scene) {
			s.Spec.KubernetesVersion, s.Spec.DNSPrefix = "latest", "a_b"
		}, []string{
			`kubernetesVersion "latest" is not a version such as 1.33 or 1.33.5`,
			`dnsPrefix "a_b" must be up to 54 letters, digits and hyphens, with a letter or digit at each end`,
		}},
		{"a pool is empty", func(s *scene) { *s.want("work") = api.NodePool{} }, []string{
			missing("NodePool.Name"),
			missing("NodePool.VMSize"),
		}},
		{
			"two pools share a name",
			func(s *scene) { s.want("work").Name = "sys" },
			[]string{
				"nodePool names must be unique within the " + label +
					" cluster: it cannot have multiple nodepools with name sys",
			},
		},
		{"a pool name is too long", func(s *scene) { s.want("work").Name = "thirteenchars" }, []string{`node pool name "thirteenchars" must be up to 12 lower-case letters and digits, starting with a letter`}},
		{"a pool runs Windows", func(s *scene) {
			s.want("work").OSType = "windows"
		}, []string{
			"node pool [work]: windows node pools are not currently supported with kubenet, " +
				"since Azure needs the azure network plugin for them",
		}},
		{
			"there are no pools",
			func(s *scene) { s.Spec.NodePools = nil },
			[]string{"at least one NodePool with mode System is required"},
		},
		{"the System pool has no nodes", func(s *scene) {
			s.want("sys").Count = new(int64(0))
		}, []string{
			"node pool [sys]: agentPoolProfile.count was 0. It must be greater or equal to minCount:1 and less than or " +
				"equal to maxCount:1000",
		}},
		{"a count would not fit 32 bits", func(s *scene) {
			s.want("work").Count = new(int64(1<<32 + 1))
		}, []string{
			"node pool [work]: agentPoolProfile.count was 4294967297. " +
				"It must be greater or equal to minCount:0 and less than or equal to maxCount:1000",
		}},
		{"there is room for too few pods", func(s *scene) {
			s.want("work").MaxPods = new(int64(9))
		}, []string{"node pool [work]: InsufficientMaxPods: maxPods is 9, and Azure needs at least 10"}},
		{"pods and disk are too large", func(s *scene) {
			s.want("work").MaxPods, s.want("work").OSDiskSizeGB = new(int64(251)), new(int64(4096))
		}, []string{
			"node pool [work]: maxPods is 251, and Azure allows 250",
			"node pool [work]: osDiskSizeGB is 4096, and must be 0 to 2048",
		}},
		{"a pool is newer than the control plane", func(s *scene) {
			s.want("work").OrchestratorVersion = "1.33.5"
		}, []string{
			"node pool [work]: Node pool version 1.33.5 and control plane version 1.32.7 are incompatible. " +
				"Raise kubernetesVersion too",
		}},
		{"a pool has bounds and no autoscaling", func(s *scene) {
			s.want("work").MinCount, s.want("work").MaxCount = new(int64(1)), new(int64(2))
		}, []string{
			"min and max node count must be nil for node pool [work] for cluster " + label +
				", because autoscaling is disabled",
		}},
		{"a pool has autoscaling and no bounds", func(s *scene) {
			s.want("work").EnableAutoScaling = new(true)
		}, []string{"node pool [work]: autoscaling needs minCount and maxCount"}},
		{"the network values are unknown", func(s *scene) {
			s.Spec.NetworkPlugin, s.Spec.NetworkPolicy, s.Spec.OutboundType = "a", "b", "c"
		}, []string{
			"invalid network plugin value [a]: use one of kubenet, azure, none",
			"invalid network policy value [b]: use one of azure, calico, cilium, none",
			"invalid outbound type value [c]: use one of loadBalancer, userDefinedRouting, managedNATGateway, " +
				"userAssignedNATGateway, none",
		}},
		{"kubenet has what needs the azure plugin", func(s *scene) {
			s.Spec.NetworkPolicy, s.Spec.OutboundType = "azure", "UserDefinedRouting"
		}, []string{
			"azure network policy can be used only with Azure CNI network plugin",
			"user-defined routing needs an existing subnet: set virtualNetwork and subnet",
		}},
		{"the azure plugin leaves its network to Azure", func(s *scene) {
			s.Spec.NetworkPlugin, s.Spec.PodCIDR = "azure", "unused"
		}, nil},
		{"a subnet lacks its network", func(s *scene) { s.Spec.Subnet = "nodes" }, []string{missing("virtualNetwork")}},
		{"kubenet is routed by the user's own subnet", func(s *scene) {
			s.Spec.OutboundType, s.Spec.VirtualNetwork, s.Spec.Subnet = "userDefinedRouting", "net", "nodes"
		}, nil},
		{"the values are ones that Rancher's form lacks", func(s *scene) {
			s.Spec.NetworkPlugin, s.Spec.NetworkPolicy, s.Spec.OutboundType, s.want("work").Mode = "none", "cilium",
				"none", "Gateway"
		}, nil},
		{"service tags stand among the ranges", func(s *scene) {
			s.Spec.AuthorizedIPRanges = []string{"AzureCloud", "AzureCloud.eastus"}
		}, nil},
		{"the load balancer is retired", func(s *scene) {
			s.Spec.LoadBalancerSKU = "Basic"
		}, []string{"Azure no longer creates clusters with the basic load balancer: set loadBalancerSku to standard"}},
		{"the workspace would leave its place in a URL", func(s *scene) {
			s.Spec.Monitoring, s.Spec.LogAnalyticsWorkspaceGroup, s.Spec.LogAnalyticsWorkspaceName = new(true), "..", "a/../b"
		}, []string{
			`logAnalyticsWorkspaceGroup ".." must be up to 90 letters, digits and the signs -_.(), and not end in a full stop`,
			`logAnalyticsWorkspaceName "a/../b" must be 4 to 63 letters, digits and hyphens, with a letter or digit at each end`,
		}},
		{"the DNS address is outside the range", func(s *scene) {
			s.Spec.ServiceCIDR, s.Spec.DNSServiceIP = "10.0.0.0/16", "10.1.0.10"
		}, []string{`dnsServiceIp "10.1.0.10" is not an address inside serviceCidr`}},
		{"a private cluster has ranges", func(s *scene) {
			s.Spec.PrivateCluster, s.Spec.AuthorizedIPRanges = new(true), []string{"192.0.2.1"}
		}, []string{"authorizedIpRanges cannot be used with a private cluster"}},
		{"an identity is given by itself", func(s *scene) { s.Spec.UserAssignedIdentity = "/id" }, nil},
		{
			"two tags differ only in case",
			func(s *scene) { s.Spec.Tags["Team"] = "b" },
			[]string{`tags "Team" and "team" are one tag to Azure, which ignores case`},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newScene()
			c.given(s)
			equal(t, "the problems", plan.Validate(s.Name, s.Spec, &s.Policy.Settings), c.problems)
		})
	}
}

func TestAnEditIsRefusedWholeBeforeAnyStep(t *testing.T) {
	tell(t, []story{
		{
			name: "every problem is named, and the good part does not start",
			given: func(s *scene) {
				s.Spec.Tags["good"], s.Spec.Tags["a/b"], s.Spec.AuthorizedIPRanges = "1", "2", []string{"office"}
				s.want("sys").Count, s.want("work").OrchestratorVersion = new(int64(0)), "1.33.5"
			},
			problems: []string{
				`tag name "a/b" must be 1 to 512 characters, without < > % & \ ? /`,
				`authorizedIpRanges: "office" is not an address or a range such as 203.0.113.0/24, nor a service tag such as AzureCloud`,
				"node pool [sys]: agentPoolProfile.count was 0. It must be greater or equal to minCount:1 and less than or " +
					"equal to maxCount:1000",
				"node pool [work]: Node pool version 1.33.5 and control plane version 1.32.7 are incompatible. " +
					"Raise kubernetesVersion too",
			},
		},
		{
			name:  "the only System pool is dropped",
			given: func(s *scene) { s.drop("sys") },
			problems: []string{
				"cannot remove node pool [sys] with mode System from cluster " + label + ": no other System pool would be left",
			},
		},
		{
			name:  "the only System pool is demoted",
			given: func(s *scene) { s.want("sys").Mode = api.ModeUser },
			problems: []string{
				"cannot change node pool [sys] to mode User: at least one NodePool with mode System is required",
			},
		},
		{
			name: "a foreign System pool is enough",
			given: func(s *scene) {
				s.drop("sys")
				s.inAzure(pool("theirs", api.ModeSystem))
			},
			stages: []string{"delete sys"},
			report: api.Report{ForeignPools: []string{"theirs"}},
		},
		{
			name:     "a Spot pool is promoted",
			given:    func(s *scene) { s.live("work").Spot, s.want("work").Mode = true, api.ModeSystem },
			problems: []string{"node pool [work] cannot be a System pool: Azure needs regular Linux nodes for that"},
		},
		{
			name: "a pool with a foreign taint is promoted",
			given: func(s *scene) {
				s.live("work").NodeTaints, s.want("work").Mode = []string{"gpu=1:NoSchedule"}, api.ModeSystem
			},
			problems: []string{`node pool [work]: a System pool takes only the taint CriticalAddonsOnly or the effect PreferNoSchedule, not "gpu=1:NoSchedule"`},
		},
		{
			name: "surge, labels and taints are malformed",
			given: func(s *scene) {
				s.want("work").MaxSurge, s.want("work").NodeTaints = "lots", []string{"k=v"}
				s.want("work").NodeLabels = map[string]string{"a b": "", "kubernetes.io/os": "x"}
			},
			problems: []string{
				`node pool [work]: maxSurge "lots" is not a number or a percentage`,
				`node pool [work]: label "a b"="" is not a valid Kubernetes label`,
				`node pool [work]: label "kubernetes.io/os" has a reserved prefix`,
				`node pool [work]: taint "k=v" is not key=value:Effect, with NoSchedule, PreferNoSchedule or NoExecute`,
			},
		},
		{
			name: "autoscaling is turned off and its bounds are left",
			given: func(s *scene) {
				s.want("work").EnableAutoScaling, s.want("work").MinCount, s.want("work").MaxCount = new(true), new(int64(1)),
					new(int64(5))
				s.settle()
				s.want("work").EnableAutoScaling = new(false)
			},
			problems: []string{
				"min and max node count must be nil for node pool [work] for cluster " + label +
					", because autoscaling is disabled",
			},
		},
		{
			name: "the bounds are the wrong way round",
			given: func(s *scene) {
				s.want("work").EnableAutoScaling, s.want("work").MinCount, s.want("work").MaxCount = new(true), new(int64(6)),
					new(int64(5))
			},
			problems: []string{"node pool [work]: minCount 6 is above maxCount 5"},
		},
		{
			name:     "a new pool has zones where there are none",
			given:    func(s *scene) { s.Region.NoZones, s.add("x", api.ModeUser).AvailabilityZones = true, []string{"1"} },
			problems: []string{"availability zones are not supported in region eastus: remove them from node pool [x]"},
		},
		{
			name:  "a fixed field is edited",
			given: func(s *scene) { s.Spec.NetworkPlugin, s.want("work").OSType = "none", "Windows" },
			problems: []string{
				`field [networkPlugin] of cluster ` + label + ` cannot be changed after creation: Azure has "kubenet", and the edit asks for "none"`,
				"field [osType] of node pool [work] in cluster " + label +
					" cannot be changed: add a pool under a new name instead",
			},
		},
		{
			name: "a fixed field that the edit did not touch is drift",
			given: func(s *scene) {
				s.Observed.NetworkPlugin, s.live("work").VMSize, s.want("work").Count = "azure", large, new(int64(3))
			},
			stages: []string{"update work (count: 2 → 3)"},
			report: drift(`networkPlugin is "azure" in Azure and "kubenet" in the spec`, `vmSize of node pool [work] is "Standard_D8s_v5" in Azure and "Standard_DS2_v2" in the spec`),
		},
	})
}

func TestNoEditIsRefusedOverAValueThatItDidNotBring(t *testing.T) {
	// copied gives Azure a value, and has Rancher's refresher copy it into the spec.
	copied := func(change func(*api.NodePool)) func(*scene) {
		return func(s *scene) {
			change(&s.live("work").NodePool)
			change(s.want("work"))
			s.want("work").NodeLabels = map[string]string{"new": "1"}
		}
	}
	labelled := []string{`update work (nodeLabels[new]: "1")`}
	tell(t, []story{
		{
			name:   "a mode that aksflow does not know",
			given:  copied(func(p *api.NodePool) { p.Mode = "ManagedSystem" }),
			stages: labelled,
		},
		{name: "a version of another form", given: copied(func(p *api.NodePool) {
			p.OrchestratorVersion = "1.32.7-hotfix.1"
		}), stages: labelled},
		{name: "a surge of another form", given: copied(func(p *api.NodePool) { p.MaxSurge = "12.5%" }), stages: labelled},
		{
			name:   "more nodes than a pool may have today",
			given:  copied(func(p *api.NodePool) { p.Count = new(int64(1200)) }),
			stages: labelled,
		},
		{name: "two taints with one key", given: copied(func(p *api.NodePool) {
			p.NodeTaints = []string{"k=a:NoSchedule", "k=b:NoSchedule"}
		}), stages: labelled},
		{
			name: "a hidden tag of Azure's",
			given: func(s *scene) {
				s.Observed.Tags = map[string]string{"team": "a", "hidden-link:/app": "x"}
				s.Spec.Tags["team"] = "b"
			},
			stages: []string{`update tags (tags[team]: "a" → "b")`},
			report: api.Report{ForeignTags: []string{"hidden-link:/app"}},
		},
		{
			name: "two spellings of a tag that the spec settled with",
			given: func(s *scene) {
				s.Spec.Tags["Team"], s.Spec.Tags["team"] = "a", "b"
				s.settleSpec()
				s.want("work").Count = new(int64(3))
			},
			stages: []string{"update work (count: 2 → 3)"},
			report: drift(`tags[team] is "a" in Azure and "b" in the spec`),
		},
		{
			name: "an entry of another form among the ranges",
			given: func(s *scene) {
				s.Observed.AuthorizedIPRanges, s.Spec.AuthorizedIPRanges = []string{"some-tag"},
					[]string{"some-tag", "192.0.2.0/24"}
			},
			stages: []string{"update authorized IP ranges (authorizedIpRanges: some-tag → 192.0.2.0/24, some-tag)"},
		},
		{
			name: "a Windows pool is left for Azure to judge where the network allows one",
			given: func(s *scene) {
				s.Spec.NetworkPlugin = "azure"
				s.settle()
				s.add("win", api.ModeUser).OSType = "Windows"
			},
			stages: []string{"add win at 1.32.7"},
		},
		{
			name: "a pool that was rolled back is not upgraded by an edit of something else",
			given: func(s *scene) {
				s.live("work").OrchestratorVersion, s.Spec.Tags["team"] = "1.31.13", "b"
			},
			stages: []string{`update tags (tags[team]: "a" → "b")`},
			report: drift(`orchestratorVersion of node pool [work] is "1.31.13" in Azure and "1.32.7" in the spec`),
		},
	})
}
