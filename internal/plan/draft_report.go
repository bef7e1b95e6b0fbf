package plan

import (
	"fmt"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/text"
)

// drift reports something that is left as it is.
func (d *draft) drift(format string, args ...any) {
	d.report.Drift = append(d.report.Drift, fmt.Sprintf(format, args...))
}

// warn reports something that a person must know or do.
func (d *draft) warn(note string) { d.report.Notes = appendNew(d.report.Notes, note) }

func (d *draft) driftSentences() (sentences []string) {
	for _, f := range d.findings[:min(len(d.findings), maxDrift)] {
		sentences = append(sentences, f.String())
	}
	if more := len(d.findings) - maxDrift; more > 0 {
		sentences = append(sentences, fmt.Sprintf("aksflow drift list %s shows %s", d.Name, text.Count(more, "more field")))
	}
	return sentences
}

// reportRebuiltRecord says why an edit that came with the loss of the record may have removed nothing.
func (d *draft) reportRebuiltRecord() {
	kept := collect.Map(d.report.ForeignPools, aks.ResourceName)
	for _, tag := range d.report.ForeignTags {
		kept = append(kept, "tag ["+tag+"]")
	}
	if d.Record.Rebuilt && kept != nil {
		d.drift("the annotation %s was removed or replaced, so aksflow does not know whether an earlier spec listed %s, "+
			"and has not removed them. "+
			"To remove a pool, adopt it and drop it again. To remove a tag, use aksflow set", api.AnnotationRecord,
			text.List(kept, 10))
	}
}

// BesideFindings returns the sentences of a report's drift that are not about those findings.
func BesideFindings(drift []string, findings []Finding) []string {
	return drift[min(len(findings), maxDrift+1, len(drift)):]
}
