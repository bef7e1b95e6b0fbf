package simulation

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

var (
	searchFor  = flag.Duration("search", 0, "how long TestSearch plays stories")
	firstSeed  = flag.Uint64("seed", 1, "the seed of its first story")
	seedStride = flag.Uint64("stride", 1, "how far apart the seeds are; the search sets this for its processes")
	quarters   = flag.Uint64("quarters", 3, "how many quarters of a year are played with a Standard")
	reportFile = flag.String("report", "", "where a process of the search writes its findings")
)

// findings are those of one process.
type findings struct {
	Stories int
	Tally   Tally
	Failed  []uint64
}

// maxFailures ends a process's search, and maxExplained is how many of them all are shrunk.
const (
	maxFailures  = 10
	maxExplained = 3
)

// TestSearch is make simulate. It starts a process for each core.
func TestSearch(t *testing.T) {
	if *searchFor == 0 {
		t.Skip("make simulate runs this")
	} else if *reportFile != "" {
		check(os.WriteFile(*reportFile, must(json.Marshal(search(t))), 0o600))
		return
	}
	began, found := time.Now(), make([]findings, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	for i := range found {
		running.Go(func() { found[i] = searchApart(t, *firstSeed+uint64(i), len(found)) })
	}
	running.Wait()

	all := findings{Tally: Tally{}}
	for _, f := range found {
		all.Stories, all.Failed = all.Stories+f.Stories, append(all.Failed, f.Failed...)
		for count, n := range f.Tally {
			all.Tally[count] += n
		}
	}
	took := time.Since(began)
	fmt.Printf("%s\n%d stories from seed %d in %s, which is %.1f a second.\n",
		all.Tally, all.Stories, *firstSeed, took.Round(time.Second), float64(all.Stories)/took.Seconds())
	if all.Failed != nil {
		t.Errorf("these seeds fail: %v", slices.Sorted(slices.Values(all.Failed)))
	} else if missing := all.Tally.Missing(); missing != nil {
		t.Errorf("these never occur: %v", missing)
	}
	for _, seed := range all.Failed[:min(len(all.Failed), maxExplained)] {
		t.Error(explain(t, seed))
	}
}

func searchApart(t *testing.T, seed uint64, stride int) (found findings) {
	t.Helper()
	report := filepath.Join(t.TempDir(), "findings.json")
	process := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestSearch", "-test.timeout=0",
		"-search", searchFor.String(), "-seed", fmt.Sprint(seed), "-stride", fmt.Sprint(stride), "-report", report)
	// A story leaves much garbage and little else, so collecting it rarely saves a third of the time.
	process.Env = append(os.Environ(), "GOMAXPROCS=1", "GOGC=1000")
	if output, err := process.CombinedOutput(); err != nil {
		t.Errorf("the search from seed %d ended with %v:\n%s", seed, err, output)
		return found
	}
	check(json.Unmarshal(must(os.ReadFile(report)), &found))
	return found
}

func search(t *testing.T) findings {
	t.Helper()
	found, end := findings{Tally: Tally{}}, time.Now().Add(*searchFor)
	for seed := *firstSeed; time.Now().Before(end) && len(found.Failed) < maxFailures; seed += *seedStride {
		found.Stories++
		if Play(t, Draw(seed), found.Tally).Rule != "" {
			found.Failed = append(found.Failed, seed)
		}
	}
	return found
}
