package edit

import (
	"cmp"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/status"
)

// Verdict is what can be said of a spec without any server.
type Verdict struct {
	// Place is where the file has the spec.
	Place string `json:"-"`

	// Kind is empty for a cluster's spec.
	Kind      string         `json:"kind,omitempty"`
	Namespace string         `json:"namespace,omitempty"`
	Name      string         `json:"name,omitempty"`
	Valid     bool           `json:"valid"`
	Problems  []string       `json:"problems,omitempty"`
	Notes     []string       `json:"notes,omitempty"`
	Warnings  []string       `json:"warnings,omitempty"`
	Window    *status.Window `json:"window,omitempty"`
	Spec      api.Spec       `json:"spec,omitzero"`
}

// Validate judges an entry of a file.
func Validate(entry specfile.Entry) Verdict {
	pol, err := policy.Sources{Config: entry.Annotations, Rancher: entry.RancherAnnotations}.Policy()
	problems := plan.Validate(cmp.Or(entry.Name, entry.Spec.ClusterName), entry.Spec, &pol.Settings)
	if err != nil {
		problems = append(problems, err.Error())
	}
	return Verdict{
		Place:     entry.Place,
		Namespace: entry.Namespace, Name: entry.Name, Valid: len(problems) == 0, Problems: problems, Notes: pol.Ignored,
		Warnings: pol.Settings.Cautions(), Window: status.WindowOf(pol), Spec: aks.Normalize(entry.Spec),
	}
}
