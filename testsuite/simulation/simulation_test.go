package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// No test here is parallel, since a story seeds the process's source of IDs.

// Each file in testdata is a story that once broke a rule.
func TestScenarios(t *testing.T) {
	for _, file := range must(filepath.Glob("testdata/*.story")) {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".story"), func(t *testing.T) {
			story, err := Parse(string(must(os.ReadFile(file))))
			if err != nil {
				t.Fatal(err)
			}
			result := Play(t, story, Tally{})
			t.Log("\n" + strings.Join(result.Log, "\n"))
			if result.Rule != "" {
				t.Errorf("it breaks the rule that %s: %s", result.Rule, result.Fault)
			}
		})
	}
}

func TestFixedSeeds(t *testing.T) {
	stories, tally := uint64(240), Tally{}
	if testing.Short() {
		stories = 20
	}
	for seed := range stories {
		if Play(t, Draw(seed), tally).Rule != "" {
			t.Fatal(explain(t, seed))
		}
	}
	// Few stories turn monitoring on or run out of quota, so that step and that hold do not depend on the seeds.
	for _, rare := range []string{
		"edit-add-on a " + monitoring + " yes then 1m0s",
		"quota a full then 1m0s\nedit-count a work 10 then 1m0s",
	} {
		story := must(Parse("story 1 plain\ntake-over a then 1m0s\n" + rare + "\n"))
		if result := Play(t, story, tally); result.Rule != "" {
			t.Errorf("%q breaks the rule that %s: %s", rare, result.Rule, result.Fault)
		}
	}
	// A rare event may need more stories than these, and make simulate wants those too.
	missing := collect.Filter(tally.Missing(), func(c Count) bool { return !strings.HasPrefix(string(c), events) })
	if missing != nil && !testing.Short() {
		t.Errorf("these never occur: %v", missing)
	}
}

// explain returns the shortest form of a story that fails, and what happens in it.
func explain(t *testing.T, seed uint64) string {
	t.Helper()
	rule := Play(t, Draw(seed), Tally{}).Rule
	story := Shrink(Draw(seed), func(s Story) bool { return Play(t, s, Tally{}).Rule == rule })
	result := Play(t, story, Tally{})
	return fmt.Sprintf("seed %d breaks the rule that %s: %s\n\n%s\n\nTo keep it, save this as testdata/NAME.story:\n\n%s",
		seed, rule, result.Fault, strings.Join(result.Log, "\n"), story)
}

func TestASeedGivesTheSameJournalTwice(t *testing.T) {
	journal := func(seed uint64) []string {
		result := Play(t, Draw(seed), Tally{})
		return append(result.Log, collect.Map(result.Journal, func(e emulator.Entry) string {
			return fmt.Sprint(e.Time, e.Method, e.Path, string(e.Body), e.Status)
		})...)
	}
	for seed := range uint64(10) {
		first, second := journal(seed), journal(seed)
		for i := range min(len(first), len(second)) {
			if first[i] != second[i] {
				t.Fatalf("seed %d gives\n%s\nand then\n%s", seed, first[i], second[i])
			}
		}
		if len(first) != len(second) {
			t.Errorf("seed %d gives %d entries, and then %d", seed, len(first), len(second))
		}
	}
}

func TestAStoryIsReadAsItIsPrinted(t *testing.T) {
	for seed := range uint64(50) {
		printed := Draw(seed).String()
		if story, err := Parse("# A comment.\n" + printed); err != nil || story.String() != printed {
			t.Errorf("%s is read as %s: %v", printed, story, err)
		}
	}
	if _, err := Parse("edit-count a work then 1s"); err == nil {
		t.Error("an event that lacks a word is read")
	}
}

func TestShrinkingLeavesOnlyWhatTheFaultNeeds(t *testing.T) {
	story := Draw(1)
	story.Events[7].Kind, story.Events[20].Kind = "needed", "needed"
	needed := func(e Event) bool { return e.Kind == "needed" }
	shrunk := Shrink(story, func(s Story) bool { return len(collect.Filter(s.Events, needed)) == 2 })
	if len(shrunk.Events) != 2 {
		t.Errorf("the story is shrunk to\n%s", shrunk)
	}
}

func TestAStandardKeepsAFleetPatchedForAQuarter(t *testing.T) {
	for seed := range *quarters {
		tally := Tally{}
		result := Play(t, Quarter(seed), tally)
		if result.Rule != "" {
			t.Fatalf("quarter %d breaks the rule that %s: %s\n\n%s", seed, result.Rule, result.Fault,
				strings.Join(result.Log, "\n"))
		}
		if started, completed := tally[startedByStandard], tally[countOf(phases, v1alpha1.Completed)]; completed < 4 {
			t.Errorf("in quarter %d, %d rollouts start, and %d complete:\n%s", seed, started, completed,
				strings.Join(result.Log, "\n"))
		}
	}
}
