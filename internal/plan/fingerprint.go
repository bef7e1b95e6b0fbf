package plan

import (
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/policy"
)

// Fingerprint identifies everything about a config that calls for a run when it changes.
// Inherited holds the annotations of its cluster in Rancher.
func Fingerprint(config *api.AKSClusterConfig, inherited map[string]string) string {
	return digest(hashInput{
		entry("Spec", specInput(aks.Normalize(config.Spec))),
		entry("Controls", controlsOf(config, inherited)),
		entry("Deleting", config.DeletionTimestamp != nil),
	})
}

// Digests identifies the spec, and each control by itself.
func Digests(config *api.AKSClusterConfig, inherited map[string]string) (spec string, controls map[string]string) {
	controls = controlsOf(config, inherited)
	for name, value := range controls {
		controls[name] = digest(value)
	}
	return SpecDigest(config.Spec), controls
}

// SpecDigest is the same for all specs that mean the same.
func SpecDigest(spec api.Spec) string { return digest(specInput(aks.Normalize(spec))) }

// InheritedPrefix comes before the name of a control that is on Rancher's cluster.
const InheritedPrefix = "rancher:"

func controlsOf(config *api.AKSClusterConfig, inherited map[string]string) map[string]string {
	controls := policy.Controls(config.Annotations)
	for name, value := range inherited {
		controls[InheritedPrefix+name] = value
	}
	return controls
}
