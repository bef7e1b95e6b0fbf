package emulator

import (
	"net/http"
	"slices"
	"strings"
)

// Kind says what a request asks for.
type Kind string

// The kinds of request.
const (
	Token               Kind = "Token"
	GetSubscription     Kind = "GetSubscription"
	ListLocations       Kind = "ListLocations"
	GetResourceGroup    Kind = "GetResourceGroup"
	PutResourceGroup    Kind = "PutResourceGroup"
	DeleteResourceGroup Kind = "DeleteResourceGroup"
	GetWorkspace        Kind = "GetWorkspace"
	PutWorkspace        Kind = "PutWorkspace"
	GetRule             Kind = "GetRule"
	PutRule             Kind = "PutRule"
	ListAssociations    Kind = "ListAssociations"
	PutAssociation      Kind = "PutAssociation"
	ListVersions        Kind = "ListVersions"
	GetOperation        Kind = "GetOperation"
	ListClusters        Kind = "ListClusters"
	GetCluster          Kind = "GetCluster"
	PutCluster          Kind = "PutCluster"
	PatchTags           Kind = "PatchTags"
	DeleteCluster       Kind = "DeleteCluster"
	StopCluster         Kind = "StopCluster"
	StartCluster        Kind = "StartCluster"
	Abort               Kind = "Abort"
	RotateCertificates  Kind = "RotateCertificates"
	ResetPrincipal      Kind = "ResetPrincipal"
	GetUpgradeProfile   Kind = "GetUpgradeProfile"
	ListAdminCredential Kind = "ListAdminCredential"
	ListUserCredential  Kind = "ListUserCredential"
	ListPools           Kind = "ListPools"
	GetPool             Kind = "GetPool"
	PutPool             Kind = "PutPool"
	DeletePool          Kind = "DeletePool"
	UpgradeNodeImage    Kind = "UpgradeNodeImage"
	ListMaintenance     Kind = "ListMaintenance"
	PutMaintenance      Kind = "PutMaintenance"
	DeleteMaintenance   Kind = "DeleteMaintenance"
	PutIdentity         Kind = "PutIdentity"
	PutSnapshot         Kind = "PutSnapshot"
	ListUsages          Kind = "ListUsages"
	ListSizes           Kind = "ListSizes"
	ListSubnetUsages    Kind = "ListSubnetUsages"
	ListLocks           Kind = "ListLocks"
	ListPermissions     Kind = "ListPermissions"

	// AnyWrite lets a [Fault] match every kind that changes something.
	AnyWrite Kind = "AnyWrite"
)

// IsWrite reports whether a request of this kind changes something.
func (k Kind) IsWrite() bool {
	return slices.Contains([]Kind{
		PutResourceGroup, DeleteResourceGroup, PutWorkspace, PutRule, PutAssociation, PutCluster,
		PatchTags, DeleteCluster, StopCluster, StartCluster, Abort, PutPool, DeletePool,
		UpgradeNodeImage, PutMaintenance, DeleteMaintenance, PutIdentity, PutSnapshot, RotateCertificates, ResetPrincipal,
	}, k)
}

const (
	groupType       = "Microsoft.Resources/subscriptions/resourcegroups"
	workspaceType   = "Microsoft.OperationalInsights/workspaces"
	ruleType        = "Microsoft.Insights/dataCollectionRules"
	associationType = "Microsoft.Insights/dataCollectionRuleAssociations"
	clusterType     = "Microsoft.ContainerService/managedClusters"
	poolType        = clusterType + "/agentPools"
	lockType        = "Microsoft.Authorization/locks"
	permissionType  = "Microsoft.Authorization/permissions"
	maintenanceType = clusterType + "/maintenanceConfigurations"
	identityType    = "Microsoft.ManagedIdentity/userAssignedIdentities"
	snapshotType    = "Microsoft.ContainerService/snapshots"
	regionType      = "Microsoft.ContainerService/locations"

	subscriptionPath = "/subscriptions/{subscription}"
	groupPath        = subscriptionPath + "/resourceGroups/{group}"
	workspacePath    = groupPath + "/providers/" + workspaceType + "/{name}"
	clusterPath      = groupPath + "/providers/" + clusterType + "/{cluster}"
	rulePath         = groupPath + "/providers/" + ruleType + "/{name}"
	associationsPath = clusterPath + "/providers/" + associationType
	poolPath         = clusterPath + "/agentPools/{pool}"
	regionPath       = subscriptionPath + "/providers/" + regionType + "/{location}"
)

// need is how much of a request's path has to exist before its handler runs.
type need int

const (
	needsNothing need = iota
	needsGroup
	needsCluster
	needsPool
)

type route struct {
	method, pattern string
	kind            Kind
	action          string // the permission it takes
	needs           need
	handle          func(*call) *reply
}

var routes = []route{
	{http.MethodGet, clusterPath, GetCluster, clusterType + "/read", needsCluster, (*call).getCluster},
	{http.MethodPut, clusterPath, PutCluster, clusterType + "/write", needsGroup, (*call).putCluster},
	{http.MethodPatch, clusterPath, PatchTags, clusterType + "/write", needsCluster, (*call).patchTags},
	{http.MethodDelete, clusterPath, DeleteCluster, clusterType + "/delete", needsGroup, (*call).deleteCluster},
	{
		http.MethodPost, clusterPath + "/stop", StopCluster, clusterType + "/stop/action", needsCluster,
		(*call).stopCluster,
	},
	{
		http.MethodPost, clusterPath + "/start", StartCluster, clusterType + "/start/action",
		needsCluster, (*call).startCluster,
	},
	{http.MethodPost, clusterPath + "/abort", Abort, clusterType + "/abort/action", needsCluster, (*call).abort},
	{
		http.MethodPost, clusterPath + "/rotateClusterCertificates", RotateCertificates,
		clusterType + "/rotateClusterCertificates/action", needsCluster, (*call).rotateCertificates,
	},
	{
		http.MethodPost, clusterPath + "/resetServicePrincipalProfile", ResetPrincipal,
		clusterType + "/resetServicePrincipalProfile/action", needsCluster, (*call).resetPrincipal,
	},
	{
		http.MethodGet,
		clusterPath + "/upgradeProfiles/default",
		GetUpgradeProfile, clusterType + "/upgradeProfiles/read", needsCluster,
		(*call).clusterUpgradeProfile,
	},
	{
		http.MethodPost,
		clusterPath + "/listClusterAdminCredential",
		ListAdminCredential,
		clusterType + "/listClusterAdminCredential/action",
		needsCluster, (*call).adminCredential,
	},
	{
		http.MethodPost,
		clusterPath + "/listClusterUserCredential",
		ListUserCredential,
		clusterType + "/listClusterUserCredential/action",
		needsCluster, (*call).userCredential,
	},
	{
		http.MethodGet,
		clusterPath + "/maintenanceConfigurations",
		ListMaintenance, maintenanceType + "/read", needsCluster, (*call).listMaintenance,
	},
	{
		http.MethodPut,
		clusterPath + "/maintenanceConfigurations/{name}",
		PutMaintenance, maintenanceType + "/write", needsCluster, (*call).putMaintenance,
	},
	{
		http.MethodDelete,
		clusterPath + "/maintenanceConfigurations/{name}",
		DeleteMaintenance, maintenanceType + "/delete", needsCluster, (*call).deleteMaintenance,
	},
	{http.MethodGet, clusterPath + "/agentPools", ListPools, poolType + "/read", needsCluster, (*call).listPools},
	{http.MethodGet, poolPath, GetPool, poolType + "/read", needsPool, (*call).getPool},
	{http.MethodPut, poolPath, PutPool, poolType + "/write", needsCluster, (*call).putPool},
	{http.MethodDelete, poolPath, DeletePool, poolType + "/delete", needsCluster, (*call).deletePool},
	{http.MethodPost, poolPath + "/abort", Abort, poolType + "/abort/action", needsPool, (*call).abort},
	{
		http.MethodPost, poolPath + "/upgradeNodeImageVersion", UpgradeNodeImage,
		poolType + "/upgradeNodeImageVersion/action",
		needsPool, (*call).upgradeNodeImage,
	},
	{
		http.MethodGet,
		subscriptionPath + "/providers/Microsoft.Compute/locations/{location}/usages",
		ListUsages,
		"Microsoft.Compute/locations/usages/read",
		needsNothing, (*call).listUsages,
	},
	{
		http.MethodGet,
		subscriptionPath + "/providers/Microsoft.Compute/skus",
		ListSizes, "Microsoft.Compute/skus/read", needsNothing, (*call).listSizes,
	},
	{
		http.MethodGet,
		groupPath + "/providers/Microsoft.Network/virtualNetworks/{name}/usages",
		ListSubnetUsages,
		"Microsoft.Network/virtualNetworks/usages/read",
		needsNothing, (*call).listSubnetUsages,
	},
	{
		http.MethodGet,
		subscriptionPath + "/providers/" + lockType,
		ListLocks, lockType + "/read", needsNothing, (*call).listLocks,
	},
	{http.MethodGet, groupPath + "/providers/" + lockType, ListLocks, lockType + "/read", needsGroup, (*call).listLocks},
	{
		http.MethodGet,
		groupPath + "/providers/" + permissionType,
		ListPermissions, permissionType + "/read", needsGroup, (*call).listPermissions,
	},
	{
		http.MethodGet,
		clusterPath + "/providers/" + permissionType,
		ListPermissions, permissionType + "/read", needsCluster, (*call).listPermissions,
	},
	{
		http.MethodGet, poolPath + "/upgradeProfiles/default", GetUpgradeProfile,
		poolType + "/upgradeProfiles/read", needsPool, (*call).poolUpgradeProfile,
	},
	{
		http.MethodGet, regionPath + "/operations/{name}", GetOperation,
		regionType + "/operations/read", needsNothing, (*call).getOperation,
	},
	{
		http.MethodGet, regionPath + "/operationresults/{name}", GetOperation,
		regionType + "/operationresults/read", needsNothing, (*call).getOperationResult,
	},
	{
		http.MethodGet, regionPath + "/kubernetesVersions", ListVersions,
		regionType + "/kubernetesVersions/read", needsNothing, (*call).listVersions,
	},
	{
		http.MethodGet,
		subscriptionPath + "/providers/" + clusterType,
		ListClusters, clusterType + "/read", needsNothing, (*call).listClusters,
	},
	{
		http.MethodGet, groupPath + "/providers/" + clusterType, ListClusters, clusterType + "/read",
		needsGroup, (*call).listClusters,
	},
	{http.MethodGet, workspacePath, GetWorkspace, workspaceType + "/read", needsGroup, (*call).getWorkspace},
	{http.MethodPut, workspacePath, PutWorkspace, workspaceType + "/write", needsGroup, (*call).putWorkspace},
	{
		http.MethodPut, groupPath + "/providers/" + identityType + "/{name}", PutIdentity, identityType + "/write",
		needsGroup, storing(identityType),
	},
	{
		http.MethodPut, groupPath + "/providers/" + snapshotType + "/{name}", PutSnapshot, snapshotType + "/write",
		needsGroup, storing(snapshotType),
	},
	{http.MethodGet, rulePath, GetRule, ruleType + "/read", needsGroup, (*call).getRule},
	{http.MethodPut, rulePath, PutRule, ruleType + "/write", needsGroup, (*call).putRule},
	{
		http.MethodGet, associationsPath, ListAssociations, associationType + "/read", needsCluster,
		(*call).listAssociations,
	},
	{
		http.MethodPut, associationsPath + "/{name}", PutAssociation, associationType + "/write",
		needsCluster, (*call).putAssociation,
	},
	{http.MethodGet, groupPath, GetResourceGroup, groupType + "/read", needsGroup, (*call).getGroup},
	{http.MethodHead, groupPath, GetResourceGroup, groupType + "/read", needsGroup, (*call).headGroup},
	{http.MethodPut, groupPath, PutResourceGroup, groupType + "/write", needsNothing, (*call).putGroup},
	{http.MethodDelete, groupPath, DeleteResourceGroup, groupType + "/delete", needsGroup, (*call).deleteGroup},
	{
		http.MethodGet, subscriptionPath + "/locations", ListLocations,
		"Microsoft.Resources/subscriptions/locations/read",
		needsNothing, (*call).listLocations,
	},
	{
		http.MethodGet, subscriptionPath, GetSubscription,
		"Microsoft.Resources/subscriptions/read",
		needsNothing, (*call).getSubscription,
	},
}

// target holds the names in a request's path, as the client spelled them.
type target struct {
	subscriptionID, group, clusterName, poolName, location string
	name                                                   string // of any other resource
}

func findRoute(method, path string) (route, target, bool) {
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	for _, r := range routes {
		if r.method != method {
			continue
		}
		if t, ok := match(r.pattern, segments); ok {
			return r, t, true
		}
	}
	return route{method: method}, target{}, false
}

// match ignores case, as Resource Manager does. The SDK relies on that.
func match(pattern string, segments []string) (t target, ok bool) {
	if strings.Count(pattern, "/")+1 != len(segments) {
		return t, false
	}
	for _, segment := range segments {
		var want string
		want, pattern, _ = strings.Cut(pattern, "/")
		switch want {
		case "{subscription}":
			t.subscriptionID = segment
		case "{group}":
			t.group = segment
		case "{cluster}":
			t.clusterName = segment
		case "{pool}":
			t.poolName = segment
		case "{location}":
			t.location = segment
		case "{name}":
			t.name = segment
		default:
			if !strings.EqualFold(want, segment) {
				return t, false
			}
		}
	}
	return t, true
}
