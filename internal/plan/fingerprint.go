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
func Fingerprint(config *api.AKSClusterConfig) string {
	return digest(struct {
		Spec     api.Spec
		Controls map[string]string
		Deleting bool
	}{Normalize(config.Spec), policy.Controls(config.Annotations), config.DeletionTimestamp != nil})
}

// Digests identifies the spec, and each control by itself.
func Digests(config *api.AKSClusterConfig) (spec string, controls map[string]string) {
	controls = policy.Controls(config.Annotations)
	for name, value := range controls {
		controls[name] = digest(value)
	}
	return digest(Normalize(config.Spec)), controls
}

func digest[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("plan: %T is plain data and must encode: %v", value, err))
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
