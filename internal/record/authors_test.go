package record_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/record"
)

func TestAnUpdateIsAnonymousOnceAnyOfItHasNoVerifiedName(t *testing.T) {
	t.Parallel()
	signed := func(names ...string) record.Signatures { return record.Signatures{Editors: names, Checked: true} }
	for name, c := range map[string]struct {
		runs      []record.Signatures
		anonymous bool
	}{
		"two editors, one after the other": {[]record.Signatures{signed("a"), signed("a", "b")}, false},
		"no edit at all":                   {[]record.Signatures{signed()}, false},
		"an edit without a name, and then one with": {
			[]record.Signatures{{Missing: true, Checked: true}, signed("b")}, true,
		},
		"the same before any run":               {[]record.Signatures{signed(record.UnknownEditor, "b")}, true},
		"a name from before names were checked": {[]record.Signatures{{Editors: []string{"a"}}, signed("a")}, true},
		"a name that is taken off":              {[]record.Signatures{signed("a"), signed("b")}, true},
	} {
		var r api.Record
		for _, run := range c.runs {
			record.NoteEditors(&r, run)
		}
		if r.Authors.Anonymous != c.anonymous {
			t.Errorf("%s: got %+v", name, r.Authors)
		}
	}
}

func TestPeopleAreToldOfEachThingOnce(t *testing.T) {
	t.Parallel()
	var r api.Record
	for i, run := range []struct {
		config  string
		outcome api.Outcome
		hash    string
		want    record.News
	}{
		{"1", api.OutcomeBlocked, "", record.Failed},
		{"1", api.OutcomeBlocked, "", record.Routine},
		{"1", api.OutcomeRefused, "", record.Failed},
		{"retried", api.OutcomeRefused, "", record.Failed},
		{"retried", api.OutcomeWaiting, "", record.Routine},
		{"retried", api.OutcomeRefused, "", record.Failed},
		{"2", api.OutcomeWaiting, "a", record.NeedsApproval},
		{"tagged", api.OutcomeWaiting, "a", record.Routine},
		{"3", api.OutcomeWaiting, "b", record.NeedsApproval},
		{"approved", api.OutcomeSettled, "", record.Recovered},
		{"4", api.OutcomeSuperseded, "", record.Routine},
		{"5", api.OutcomeSettled, "", record.Finished},
		{"6", api.OutcomeSettled, "", record.Routine},
	} {
		r.Attempt, r.Hold = api.Attempt{Fingerprint: run.config, Outcome: run.outcome},
			&api.Hold{Held: api.Held{Hash: run.hash}, NeedsApproval: run.hash != ""}
		record.NoteNews(&r, run.outcome != api.OutcomeSettled)
		if r.Notified.News != string(run.want) {
			t.Errorf("run %d is %s, want %s", i+1, r.Notified.News, run.want)
		}
	}
}
