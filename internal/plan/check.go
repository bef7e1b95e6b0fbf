package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
)

// The checks find what Azure would certainly refuse further on in a plan, before its first step has changed anything.

// QuotaNeed is the most that a plan takes of one quota.
type QuotaNeed struct {
	// Quota names it for people, in the same words for every cluster that shares it.
	Quota       string
	VCPUs, Free int64
}

// checker holds steps against the facts.
type checker struct {
	*situation
	facts aks.Facts
}

// check finishes the plan: it keeps back what must not start while a check fails, and adds its notes to the report.
// If all of that is held anyway, the failure is only a note.
func check(sit *situation, all stages, allowed schedule, report api.Report) Plan {
	k := checker{situation: sit}
	awake, _ := all.split(func(s *Step) bool { return s.awaitedStart() == nil && !s.Kind.SwitchesPower() })
	load := k.loadOf(awake)
	if switches := len(allowed.going) > 0 && allowed.going[0][0].Kind.SwitchesPower(); !k.Policy.NoChecks && !switches {
		k.facts = k.azure.ReadFacts(load.need)
	}
	checks := k.checkLoad(load)
	if failed := failuresAmong(checks); len(failed) > 0 && !k.keepBack(&allowed, failed) {
		for _, one := range failed {
			report.Notes = append(report.Notes, "a check would stop the held steps now: "+one)
		}
	}
	inside, warnings := k.checkWorkloads(load.steps)
	size := k.size(all)
	report.Notes = slices.Concat(report.Notes, warnings, k.Policy.Ignored)
	report.Notes = appendNew(appendNew(report.Notes, k.Policy.WindowWarning()), k.overrunNote(size, allowed))

	plan := allowed.plan()
	plan.Needs, plan.Report, plan.Size, plan.Checks = k.quotaNeeds(load), report, size, slices.Concat(checks, inside)
	return plan
}

// keepBack holds steps for the failed checks, and reports whether there were any to hold.
// Harmless steps go ahead, as many as pass the checks together. So does scaling down, which may be the cure.
func (k *checker) keepBack(allowed *schedule, failed []string) bool {
	var passing stages
	going, kept := allowed.going.split(func(s *Step) bool {
		mild := s.Risk == api.RiskHarmless || s.Risk == api.RiskDisrupts && s.Kind == UpdatePool
		with := append(slices.Clip(passing), []*Step{s})
		if !mild || s.prepares != nil || len(failuresAmong(k.checkLoad(k.loadOf(with)))) > 0 {
			return false
		}
		passing = with
		return true
	})
	if len(kept) == 0 {
		return false
	}
	allowed.going, allowed.held = going, append(kept, allowed.held...)
	allowed.why.Outcome = api.OutcomeBlocked
	allowed.why.Failure = fmt.Sprintf("a check before the first write failed: %s. aksflow checks again by itself. "+
		"If the check is wrong, set the annotation %s to off on the config",
		strings.Join(failed, "; "), api.AnnotationPreflight)
	return true
}

func passedCheck(name, format string, args ...any) api.Check {
	return api.Check{Name: name, Result: api.CheckPassed, Detail: fmt.Sprintf(format, args...)}
}

func failedCheck(name, remedy, format string, args ...any) api.Check {
	return api.Check{Name: name, Result: api.CheckFailed, Detail: fmt.Sprintf(format, args...), Remedy: remedy}
}

// notMade is a check whose facts are not known.
func (k *checker) notMade(name string) api.Check {
	check := api.Check{Name: name, Result: api.CheckNotMade, Detail: "Azure has not told, or the credential may not ask"}
	if k.Policy.NoChecks {
		check.Detail = api.AnnotationPreflight + " is off"
	}
	return check
}

// failuresAmong returns a sentence with the numbers and the remedy for each check that has failed.
func failuresAmong(checks []api.Check) (failed []string) {
	for _, check := range checks {
		if check.Result == api.CheckFailed {
			failed = append(failed, strings.TrimSuffix(check.Detail+". "+check.Remedy, ". "))
		}
	}
	return failed
}
