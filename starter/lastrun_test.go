package starter

import (
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/record"
)

func TestRunsThatNeverEndTheNeedForOneAreSpacedOut(t *testing.T) {
	t.Parallel()
	c := &configs.Config{AKSClusterConfig: &api.AKSClusterConfig{}, Fingerprint: "as the starter sees it"}
	start := time.Date(2026, time.June, 3, 12, 0, 0, 0, time.UTC)
	var last run
	var runs int
	now := start
	for ; now.Sub(start) < time.Hour; now = now.Add(100 * time.Millisecond) {
		if repeats, wait := last.next(c, record.DueChanged, now); wait <= 0 {
			last = run{subject: subject(c), repeats: repeats, started: now}
			runs++
		}
	}
	if runs < 30 || runs > 45 {
		t.Errorf("%d runs started in an hour, want about one in two minutes", runs)
	}

	if _, wait := last.next(c, record.DueCredential, last.started); wait > 0 {
		t.Errorf("a corrected credential waits %s", wait)
	}
	c.Fingerprint = "after an edit"
	if _, wait := last.next(c, record.DueChanged, last.started); wait > 0 {
		t.Errorf("an edit waits %s", wait)
	}
}
