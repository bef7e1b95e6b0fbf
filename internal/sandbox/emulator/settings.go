package emulator

import (
	"maps"
	"slices"
	"time"
)

// Settings say how a subscription behaves. The zero value is a prompt Azure
// with no limits.
type Settings struct {
	// ClustersPerPage is the size of a list's pages, or zero for the usual one.
	ClustersPerPage int `json:"clustersPerPage"`
	// OperationTime is how long an operation takes, read when it starts. At
	// zero it has ended by the next request.
	OperationTime time.Duration `json:"operationTime"`
	// Throttle turns on the request limits that Azure documents.
	Throttle bool `json:"throttle"`
	// ClusterViewLag is how long a GET of a cluster goes on showing its pools
	// as they were before a pool operation started or ended.
	ClusterViewLag time.Duration `json:"clusterViewLag"`
	// RefuseRetiredRouting refuses to enable the httpApplicationRouting add-on.
	RefuseRetiredRouting bool `json:"refuseRetiredRouting"`

	// UsesRemovedAPIs has every cluster use an API that the next minor version removes, so only a forced upgrade starts.
	UsesRemovedAPIs bool `json:"usesRemovedAPIs"`
	// NodeQuota limits the subscription's nodes, surge nodes included. Zero is no limit.
	NodeQuota int `json:"nodeQuota"`
	// QuotaFailsOperation accepts a request that exceeds a quota or a subnet and fails
	// its operation. Otherwise the request is refused at once.
	QuotaFailsOperation bool `json:"quotaFailsOperation"`
	// VCPUQuota has limits by the name of a usage: a VM family, cores or lowPriorityCores. Any other is 100,000.
	VCPUQuota map[string]int `json:"vcpuQuota"`
	// SubnetAddresses has the usable addresses of subnets, by name. Any other has 65,531.
	SubnetAddresses map[string]int `json:"subnetAddresses"`
	// Locks has the level of management locks, ReadOnly or CanNotDelete, by the resource ID that each is on.
	Locks map[string]string `json:"locks"`
	// LatestNodeImage is what new nodes get. The default is the image of November 2025.
	LatestNodeImage string `json:"latestNodeImage"`
	// UnavailableVMSizes are refused for new pools.
	UnavailableVMSizes []string `json:"unavailableVMSizes"`
	// PolicyTags are forced onto every cluster write, as by a Modify policy.
	PolicyTags map[string]string `json:"policyTags"`
	// IgnoredProperties are paths in a cluster that every write is accepted without, as by a Modify policy.
	IgnoredProperties []string `json:"ignoredProperties"`
	// RequiredTags are keys that no cluster write may lack, as by a Deny policy.
	RequiredTags []string `json:"requiredTags"`
	// Versions is the catalogue of every region. Nil means [DefaultVersions].
	Versions []Version `json:"versions"`

	// The rest cover behaviour on which the evidence about Azure is silent or
	// divided. A client that works with each both ways depends on no guess.

	// OmitETags leaves eTag out of clusters and pools.
	OmitETags bool `json:"omitETags"`
	// ClusterUpdatesWithPools shows a cluster as Updating during a pool operation.
	ClusterUpdatesWithPools bool `json:"clusterUpdatesWithPools"`
	// AsyncTags makes a tags PATCH an operation that blocks others.
	AsyncTags bool `json:"asyncTags"`
	// IgnoreAutoscaledCount ignores a new count for a pool that stays autoscaled.
	IgnoreAutoscaledCount bool `json:"ignoreAutoscaledCount"`
	// RefusePoolEditsInCluster refuses a cluster PUT that changes more of a pool than its version.
	RefusePoolEditsInCluster bool `json:"refusePoolEditsInCluster"`
	// VersionSwitchesAtEnd shows the old current version, and the old node image, until an upgrade has succeeded.
	VersionSwitchesAtEnd bool `json:"versionSwitchesAtEnd"`
	// RefusePoolVersionJumps lets a pool's own upgrade move one minor version at most.
	RefusePoolVersionJumps bool `json:"refusePoolVersionJumps"`
	// ForgetOperations answers 404 for an operation once its end has been
	// read, or is a minute old.
	ForgetOperations bool `json:"forgetOperations"`
	// RefuseEchoedNodeImage refuses a pool's own nodeImageVersion where that is writable.
	RefuseEchoedNodeImage bool `json:"refuseEchoedNodeImage"`
	// RefuseStoppedPoolEdits refuses a write to a stopped pool that neither starts nor upgrades it.
	RefuseStoppedPoolEdits bool `json:"refuseStoppedPoolEdits"`
	// StoppedClusterShowsNoNodes gives every pool of a stopped cluster a count of 0.
	StoppedClusterShowsNoNodes bool `json:"stoppedClusterShowsNoNodes"`
	// OmitZoneMappings lists every region without its availability zones.
	OmitZoneMappings bool `json:"omitZoneMappings"`
	// RefuseFullUpgradeBesideSpot refuses to upgrade pools with the control plane while a Spot pool exists.
	RefuseFullUpgradeBesideSpot bool `json:"refuseFullUpgradeBesideSpot"`
	// RefuseUnsupportedControlPlaneAlone refuses to upgrade only the control plane
	// from a version that is out of support, even by one minor version.
	RefuseUnsupportedControlPlaneAlone bool `json:"refuseUnsupportedControlPlaneAlone"`
	// RollbackNeedsFinishedUpgrade offers a pool's earlier version only once its upgrade has succeeded.
	RollbackNeedsFinishedUpgrade bool `json:"rollbackNeedsFinishedUpgrade"`
	// AcceptIdleAbort answers 204, not 409, to an abort when nothing runs.
	AcceptIdleAbort bool `json:"acceptIdleAbort"`
	// RefuseAbortOfDelete lets a deletion run to its end.
	RefuseAbortOfDelete bool `json:"refuseAbortOfDelete"`
	// AcceptNeedlessImageUpgrade answers 202, not 304, for a pool that has the latest image.
	AcceptNeedlessImageUpgrade bool `json:"acceptNeedlessImageUpgrade"`
	// AcceptStaleSnapshot upgrades a pool whose request names its old snapshot, and leaves it with that image.
	AcceptStaleSnapshot bool `json:"acceptStaleSnapshot"`
	// OnlySignedOperationURLs answers 404 for an operation unless it is asked for by the URL that Azure gave.
	OnlySignedOperationURLs bool `json:"onlySignedOperationURLs"`
	// RefuseEchoes refuses a write that has a read-only property or an empty resource ID.
	RefuseEchoes bool `json:"refuseEchoes"`
	// StrayPollError puts an error in the status of operations that run or have succeeded.
	StrayPollError bool `json:"strayPollError"`
}

// clone keeps a caller's maps and lists apart from those that requests read.
func (s Settings) clone() Settings {
	s.UnavailableVMSizes = slices.Clone(s.UnavailableVMSizes)
	s.VCPUQuota, s.SubnetAddresses, s.Locks = maps.Clone(s.VCPUQuota), maps.Clone(s.SubnetAddresses), maps.Clone(s.Locks)
	s.PolicyTags = maps.Clone(s.PolicyTags)
	s.IgnoredProperties = slices.Clone(s.IgnoredProperties)
	s.RequiredTags = slices.Clone(s.RequiredTags)
	s.Versions = slices.Clone(s.Versions)
	for i, v := range s.Versions {
		s.Versions[i].Patches, s.Versions[i].Plans = slices.Clone(v.Patches), slices.Clone(v.Plans)
	}
	return s
}
