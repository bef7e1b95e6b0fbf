package plan

import "github.com/aksflow/aksflow/internal/collect"

// Kind is a kind of step, and the name of the activity that runs it. Steps are
// stored in workflow histories: names stay, and fields are only added.
type Kind string

// The kinds of step.
const (
	CreateCluster         Kind = "CreateCluster"
	UpdateTags            Kind = "UpdateTags"
	UpdateRouting         Kind = "UpdateRouting"
	UpdateMonitoring      Kind = "UpdateMonitoring"
	UpdateIPRanges        Kind = "UpdateIPRanges"
	UpgradeControlPlane   Kind = "UpgradeControlPlane"
	ReconcileCluster      Kind = "ReconcileCluster"
	AddPool               Kind = "AddPool"
	UpdatePool            Kind = "UpdatePool"
	UpgradePool           Kind = "UpgradePool"
	RollBackPool          Kind = "RollBackPool"
	UpdateSettings        Kind = "UpdateSettings"
	UpdateMaintenance     Kind = "UpdateMaintenance"
	UpgradeNodeImage      Kind = "UpgradeNodeImage"
	StopCluster           Kind = "StopCluster"
	StartCluster          Kind = "StartCluster"
	StopPool              Kind = "StopPool"
	StartPool             Kind = "StartPool"
	AbortOperation        Kind = "AbortOperation"
	DeletePool            Kind = "DeletePool"
	SaveEndpoint          Kind = "SaveEndpoint"
	RemoveCluster         Kind = "RemoveCluster"
	RotateCertificates    Kind = "RotateCertificates"
	ResetServicePrincipal Kind = "ResetServicePrincipal"
)

const clusterActions = "Microsoft.ContainerService/managedClusters/"

// actions has every kind of step, and the permission that it takes beyond reading.
var actions = map[Kind]string{
	CreateCluster:         "write",
	UpdateTags:            "write",
	UpdateRouting:         "write",
	UpdateMonitoring:      "write",
	UpdateIPRanges:        "write",
	UpgradeControlPlane:   "write",
	ReconcileCluster:      "write",
	RemoveCluster:         "delete",
	StopCluster:           "stop/action",
	StartCluster:          "start/action",
	AddPool:               "agentPools/write",
	UpdatePool:            "agentPools/write",
	UpgradePool:           "agentPools/write",
	RollBackPool:          "agentPools/write",
	StopPool:              "agentPools/write",
	StartPool:             "agentPools/write",
	DeletePool:            "agentPools/delete",
	UpdateSettings:        "write",
	UpdateMaintenance:     "maintenanceConfigurations/write",
	UpgradeNodeImage:      "agentPools/upgradeNodeImageVersion/action",
	AbortOperation:        "agentPools/abort/action",
	SaveEndpoint:          "",
	RotateCertificates:    "rotateClusterCertificates/action",
	ResetServicePrincipal: "resetServicePrincipalProfile/action",
}

// Kinds lists every kind of step.
var Kinds = collect.Keys(actions)

// ActionsOf returns the permissions in Azure that steps of those kinds take.
func ActionsOf(kinds ...Kind) (all []string) {
	for _, kind := range kinds {
		if action := actions[kind]; action != "" {
			all = append(all, clusterActions+action)
		}
	}
	return collect.Union(all)
}

// SwitchesPower reports whether such a step stops or starts something.
func (k Kind) SwitchesPower() bool {
	return k == StopCluster || k == StartCluster || k == StopPool || k == StartPool
}
