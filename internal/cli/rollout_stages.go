package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/specfile"
)

// stageFlags reads flags in order: each belongs to the --stage before it, or to every stage if it
// comes before the first.
type stageFlags struct {
	stages   []v1alpha1.Stage
	defaults v1alpha1.Stage
}

func (s *stageFlags) add(flags *pflag.FlagSet) {
	flags.Func("stage", "label `selector` of the next stage, such as env=dev or canary:env=dev,team=a; \"rest:\" takes "+
		"all that are left", s.addStage)
	flags.Func("soak", "`time` for which the stage must stay healthy before the next, such as 24h",
		func(value string) error {
			soak, err := specfile.ParseDuration(value)
			s.last().Soak = &metav1.Duration{Duration: soak}
			return err
		})
	flags.Func("untried", "`approve` or allow a version or a node image that no earlier stage runs (default approve)",
		func(value string) error {
			s.last().Untried = value
			if value != v1alpha1.UntriedApprove && value != v1alpha1.UntriedAllow {
				return errors.New("use approve or allow")
			}
			return nil
		})
	flags.Func("max-parallel", "`number` or percentage of the stage's clusters that update at once (default 25%)",
		func(value string) (err error) {
			s.last().MaxParallel, err = amount(value, 1)
			return err
		})
	flags.Func("max-failures", "`number` or percentage of the stage's clusters that may fail without halting the rollout",
		func(value string) (err error) {
			s.last().MaxFailures, err = amount(value, 0)
			return err
		})
	flags.Func("health-query", "Prometheus `query` that must hold for every series throughout the stage's soak",
		func(value string) error {
			s.last().HealthQuery = value
			return nil
		})
	flags.BoolFunc("approval", "have the stage wait for aksflow rollout approve", func(value string) (err error) {
		s.last().Approval, err = strconv.ParseBool(value)
		return err
	})
}

func (s *stageFlags) last() *v1alpha1.Stage {
	if len(s.stages) == 0 {
		return &s.defaults
	}
	return &s.stages[len(s.stages)-1]
}

func (s *stageFlags) addStage(value string) (err error) {
	stage := s.defaults
	name, selector, named := strings.Cut(value, ":")
	if !named {
		name, selector = fmt.Sprint("stage-", len(s.stages)+1), value
	}
	stage.Selector, err = labelSelector(selector)
	if err != nil {
		return err
	} else if stage.Selector == nil && !named { // An unset variable must not choose the whole fleet.
		return errors.New(`it is empty. For all clusters that are left, write "rest:"`)
	}
	stage.Name = name
	if !named && len(stage.Selector.MatchLabels) == 1 {
		stage.Name = cmp.Or(slices.Collect(maps.Values(stage.Selector.MatchLabels))[0], name)
	}
	s.stages = append(s.stages, stage)
	return nil
}

// labelSelector returns nil for an empty one. Kubernetes' own conversion does not take !=.
func labelSelector(written string) (*metav1.LabelSelector, error) {
	requirements, err := labels.ParseToRequirements(written)
	if err != nil || len(requirements) == 0 {
		return nil, err
	}
	return metav1.ParseToLabelSelector(strings.Join(collect.Map(requirements, withoutNotEquals), ","))
}

func withoutNotEquals(r labels.Requirement) string {
	if key, value, differs := strings.Cut(r.String(), "!="); differs {
		return key + " notin (" + value + ")"
	}
	return r.String()
}

func amount(written string, least int) (*intstr.IntOrString, error) {
	digits, percent := strings.CutSuffix(written, "%")
	if n, err := strconv.Atoi(digits); err != nil || n < least || percent && n > 100 {
		return nil, fmt.Errorf("give a number or a percentage, of at least %d", least)
	}
	return new(intstr.Parse(written)), nil
}
