package plan

const clusterActions = "Microsoft.ContainerService/managedClusters/"

// actions has the permission that each kind of step takes.
var actions = map[Kind]string{
	CreateCluster:       "write",
	UpdateTags:          "write",
	UpdateRouting:       "write",
	UpdateMonitoring:    "write",
	UpdateIPRanges:      "write",
	UpgradeControlPlane: "write",
	ReconcileCluster:    "write",
	RemoveCluster:       "delete",
	StopCluster:         "stop/action",
	StartCluster:        "start/action",
	AddPool:             "agentPools/write",
	UpdatePool:          "agentPools/write",
	UpgradePool:         "agentPools/write",
	RollBackPool:        "agentPools/write",
	StopPool:            "agentPools/write",
	StartPool:           "agentPools/write",
	DeletePool:          "agentPools/delete",
	UpdateSettings:      "write",
	UpdateMaintenance:   "maintenanceConfigurations/write",
	UpgradeNodeImage:    "agentPools/upgradeNodeImageVersion/action",
	AbortOperation:      "agentPools/abort/action",
}

// ActionsOf returns the permissions in Azure that steps of those kinds take.
func ActionsOf(kinds ...Kind) (all []string) {
	for _, kind := range kinds {
		if action, known := actions[kind]; known {
			all = append(all, clusterActions+action)
		}
	}
	return sortedSet(all)
}
