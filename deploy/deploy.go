// Package deploy holds the files that install aksflow.
package deploy

import _ "embed"

//go:generate sh -c "controller-gen crd paths=../api output:crd:stdout | go run ./gencrd > crd.yaml"

// CRD is the AKSClusterConfig definition, a superset of Rancher's.
//
//go:embed crd.yaml
var CRD []byte

//go:generate sh -c "controller-gen crd paths=../api/v1alpha1 output:crd:stdout | go run ./gencrd > rollout-crd.yaml"

// RolloutCRD has the definitions of Rollout and Standard.
//
//go:embed rollout-crd.yaml
var RolloutCRD []byte
