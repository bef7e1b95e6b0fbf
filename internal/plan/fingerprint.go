package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

// Fingerprint identifies everything about a config that calls for a run when it changes.
// Inherited holds the annotations of its cluster in Rancher.
func Fingerprint(config *api.AKSClusterConfig, inherited map[string]string) string {
	return digest(struct {
		Spec     api.Spec
		Controls map[string]string
		Deleting bool
	}{Normalize(config.Spec), controlsOf(config, inherited), config.DeletionTimestamp != nil})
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
func SpecDigest(spec api.Spec) string { return digest(Normalize(spec)) }

// InheritedPrefix comes before the name of a control that is on Rancher's cluster.
const InheritedPrefix = "rancher:"

func controlsOf(config *api.AKSClusterConfig, inherited map[string]string) map[string]string {
	controls := policy.Controls(config.Annotations)
	for name, value := range inherited {
		controls[InheritedPrefix+name] = value
	}
	return controls
}

func digest[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("plan: %T is plain data and must encode: %v", value, err))
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
