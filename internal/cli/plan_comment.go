package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/text"
)

// These keep a comment within GitHub's 65,536 characters, with room for a pipeline's own lines. The first two are in
// bytes, and maxCommentText is in characters.
const (
	maxComment      = 60_000
	maxSection      = 12_000
	maxCommentText  = 400
	maxCommentNames = 20
)

// section is the clusters whose plans read the same.
type section struct {
	verdict, body string
	// rank is highest for the worst.
	rank   int
	titles []string
}

// planComment returns plans as Markdown for a pull request: the worst first, and like ones together.
func planComment(previews []edit.Preview, standards []specfile.Entry) string {
	sections := sectionsOf(previews)
	var b strings.Builder
	b.WriteString(commentHead(previews, sections))
	for _, s := range standards[:min(len(standards), maxCommentNames)] {
		fmt.Fprintf(&b, "\n### Standard %s\n\n%s\n", asText(s.Name), asText(s.Standard.Status.Message+"."))
	}
	var left int
	for _, s := range sections {
		names := collect.Map(s.titles[:min(len(s.titles), maxCommentNames)], asText)
		if more := len(s.titles) - len(names); more > 0 {
			names = append(names, fmt.Sprint("and ", more, " more"))
		}
		part := fmt.Sprintf("\n### %s: %s\n\n%s\n%s", s.verdict, text.Count(len(s.titles), "cluster"),
			strings.Join(names, ", "), s.body)
		if left > 0 || b.Len()+len(part) > maxComment {
			left += len(s.titles)
		} else {
			b.WriteString(part)
		}
	}
	if left > 0 {
		fmt.Fprintf(&b, "\nThere is no room for %s more. None is worse than those above. "+
			"`aksflow plan` without `-o markdown` shows all.\n",
			text.Count(left, "cluster"))
	}
	return b.String()
}

func sectionsOf(previews []edit.Preview) (all []*section) {
	known := map[string]*section{}
	for i := range previews {
		v := &previews[i]
		verdict, rank := verdictOf(v)
		if verdict == "" {
			continue
		}
		body := commentOn(v)
		if known[verdict+body] == nil {
			known[verdict+body] = &section{verdict: verdict, body: body, rank: rank}
			all = append(all, known[verdict+body])
		}
		known[verdict+body].titles = append(known[verdict+body].titles, v.Title())
	}
	slices.SortStableFunc(all, func(a, b *section) int { return cmp.Or(b.rank-a.rank, len(b.titles)-len(a.titles)) })
	return all
}

// verdictOf names the worst of a plan. It is empty for one that changes nothing.
func verdictOf(v *edit.Preview) (verdict string, rank int) {
	risk, _ := v.Worst()
	verdicts := []struct {
		holds bool
		words string
	}{
		{v.DeletesCluster(), "Deletes the cluster"},
		{v.Failure != "", "Would fail"},
		{v.Error != "", "Could not be planned"},
		{risk == api.RiskDeletes, "Deletes nodes"},
		{risk == api.RiskOneWay, "Cannot be undone"},
		{v.Loosens != nil, "Loosens a safeguard"},
		{v.Removed, "Stops managing the cluster"},
		{risk == api.RiskRolls, "Rolls nodes"},
		{risk == api.RiskDisrupts, "Disrupts"},
		{v.Overwrites != nil, "Overwrites drift"},
		{v.Unknown != nil, "Not all known yet"},
		{v.New, "New"},
		{risk == api.RiskHarmless, "Harmless"},
	}
	for i, one := range verdicts {
		if one.holds {
			return one.words, len(verdicts) - i
		}
	}
	return "", 0
}

// commentHead counts every cluster, also those for which there is no room.
func commentHead(previews []edit.Preview, sections []*section) string {
	var verdicts []string
	var changed int
	counts := map[string]int{}
	for _, s := range sections {
		counts[s.verdict] += len(s.titles)
		changed += len(s.titles)
		verdicts = slices.Compact(append(verdicts, s.verdict))
	}
	head := fmt.Sprintf("## aksflow plan: %d of %s to look at\n\n", changed, text.Count(len(previews), "cluster"))
	if changed == 0 {
		head = fmt.Sprintf("## aksflow plan: no steps in %s\n\n", text.Count(len(previews), "cluster"))
	}
	for _, verdict := range verdicts {
		head += fmt.Sprintf("- **%s**: %d\n", verdict, counts[verdict])
	}
	for _, also := range []struct {
		words string
		holds func(edit.Preview) bool
	}{
		{"In all, a safeguard is loosened in", func(v edit.Preview) bool { return v.Loosens != nil }},
		{"In all, drift is overwritten in", func(v edit.Preview) bool { return v.Overwrites != nil }},
		{"Drift is left alone in", func(v edit.Preview) bool { return v.Drift != nil }},
	} {
		if n := len(collect.Filter(previews, also.holds)); n > 0 {
			head += fmt.Sprintf("\n%s %s.\n", also.words, text.Count(n, "cluster"))
		}
	}
	return head
}

func asText(s string) string { return inMarkdown(text.Clip(s, maxCommentText)) }

// commentOn leaves out what differs between clusters with the same steps, such as their size and their hashes.
func commentOn(v *edit.Preview) string {
	var lines []string
	say := func(label string, texts ...string) {
		for _, s := range collect.Filter(texts, func(s string) bool { return s != "" }) {
			lines = append(lines, "- "+label+asText(s))
		}
	}
	say("**Why:** ", v.Failure, v.Error)
	say("**Warning:** ", v.Warnings()...)
	say("**Not known until Terraform applies:** ", strings.Join(v.Unknown, ", "))
	for i, s := range v.Steps {
		lines = append(lines, fmt.Sprintf("- Step %d: %s (%s%s)", i+1, asText(s.Title()), s.Risk, stepNote(&s)))
		for _, change := range s.Changes {
			lines = append(lines, "  - "+asText(change.String()))
		}
	}
	if v.Hold != nil {
		say("Held steps wait for ", text.List(awaited(v.Hold), 5))
		say("They wait because ", v.Hold.Why...)
	}
	say("Note: ", v.PlainNotes()...)
	body := "\n"
	for i, line := range lines {
		if len(body)+len(line) > maxSection {
			return body + fmt.Sprintf("- There is no room for %s more.\n", text.Count(len(lines)-i, "line"))
		}
		body += line + "\n"
	}
	return body
}

func awaited(h *edit.Hold) (all []string) {
	for words, holds := range map[string]bool{
		"a resume": h.Paused, "an approval": h.NeedsApproval, "a retry": h.NeedsRetry, "a start": h.Stopped != "",
		"the end of a freeze": h.Frozen, "the maintenance window": h.WindowText != "" && !h.Frozen,
	} {
		if holds {
			all = append(all, words)
		}
	}
	return collect.Union(all)
}
