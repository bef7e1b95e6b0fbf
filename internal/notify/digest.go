package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/text"
)

// A message describes this many events, and names this many clusters of each kind beyond those.
// With [maxChatText], that keeps it under Teams' 28 KB.
const maxDescribed, maxNamed = 5, 30

// Digest is the events for one chat message. Its size does not grow with their number.
type Digest struct {
	Route string `json:"route"`
	// Described has the most urgent, in the order in which they came.
	Described []Event `json:"described,omitempty"`
	Others    []Tally `json:"others,omitempty"`
}

// Tally counts the events of one kind, and names the first.
type Tally struct {
	Kind  Kind     `json:"kind"`
	Count int      `json:"count"`
	Names []string `json:"names"`
}

// Add takes in one event.
func (d *Digest) Add(e Event) {
	e.Labels = nil
	d.Described = append(d.Described, e)
	if len(d.Described) <= maxDescribed {
		return
	}
	least := 0
	for i, other := range d.Described {
		if slices.Index(kinds, other.Kind) >= slices.Index(kinds, d.Described[least].Kind) {
			least = i
		}
	}
	d.count(&d.Described[least])
	d.Described = slices.Delete(d.Described, least, least+1)
}

func (d *Digest) count(e *Event) {
	i := slices.IndexFunc(d.Others, func(t Tally) bool { return t.Kind == e.Kind })
	if i < 0 {
		i = len(d.Others)
		d.Others = append(d.Others, Tally{Kind: e.Kind})
	}
	if t := &d.Others[i]; len(t.Names) < maxNamed {
		t.Names = append(t.Names, cmp.Or(e.Cluster, e.Config, e.Rollout, e.Standard))
	}
	d.Others[i].Count++
}

// paragraph is one part of a chat message. All of it is plain text.
type paragraph struct{ title, body, next string }

// These are in characters. Escaping may make each of them six bytes.
const maxChatText, maxNamesText = 340, 200

// listCommands show the subjects of one kind of event better than aksflow status does.
var listCommands = map[Kind]string{
	record.Failed: "aksflow status --failed", Rollout: "aksflow rollout list", Standard: "aksflow standard list",
}

func (d *Digest) paragraphs() (all []paragraph) {
	for _, e := range d.Described {
		all = append(all, paragraph{e.title(), text.Clip(text.Plain(e.Message), maxChatText), e.Next})
	}
	for _, t := range d.Others {
		p := paragraph{
			fmt.Sprintf("%d more: %s", t.Count, cmp.Or(predicates[t.Kind], "rollouts")),
			text.Clip(text.Plain(strings.Join(t.Names, ", ")), maxNamesText),
			cmp.Or(listCommands[t.Kind], "aksflow status"),
		}
		if t.Count > len(t.Names) {
			p.body += " and others"
		}
		all = append(all, p)
	}
	return all
}
