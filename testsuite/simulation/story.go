package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aksflow/aksflow/internal/collect"
)

// Story is all that decides how a simulation goes. As text it is one line for the story and one for each event:
//
//	story 7 rancher
//	take-over a then 2m0s
//	edit-count a work 3 then 4ms
type Story struct {
	// Seed picks the IDs, and who moves next.
	Seed uint64
	// Rancher says that Rancher owns the specs.
	Rancher bool
	Events  []Event
}

// Event is something that happens to a cluster, or to all. One that cannot happen just then does nothing.
type Event struct {
	Kind, Cluster string
	Words         []string
	// Then is the time until the next event. A goroutine's turn takes about a millisecond.
	Then time.Duration
}

func (e Event) String() string {
	return strings.Join(slices.Concat([]string{e.Kind, e.Cluster}, e.Words, []string{"then", e.Then.String()}), " ")
}

func (s Story) String() string {
	head := fmt.Sprintf("story %d plain", s.Seed)
	if s.Rancher {
		head = fmt.Sprintf("story %d rancher", s.Seed)
	}
	return strings.Join(append([]string{head}, collect.Map(s.Events, Event.String)...), "\n") + "\n"
}

// Parse reads what [Story.String] prints. A line that begins with # is a comment.
func Parse(text string) (s Story, _ error) {
	for line := range strings.Lines(text) {
		var err error
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0][0] == '#':
		case len(words) == 3 && words[0] == "story":
			s.Rancher = words[2] == "rancher"
			s.Seed, err = strconv.ParseUint(words[1], 10, 64)
		case kindNamed(words[0]) == nil || len(words) != len(kindNamed(words[0]).words)+4:
			err = strconv.ErrSyntax
		default:
			e := Event{Kind: words[0], Cluster: words[1], Words: words[2 : len(words)-2]}
			e.Then, err = time.ParseDuration(words[len(words)-1])
			s.Events = append(s.Events, e)
		}
		if err != nil {
			return s, fmt.Errorf("the line %q is no event: %w", strings.TrimSpace(line), err)
		}
	}
	return s, nil
}

// Shrink returns a story that still fails, and has no event that it could do without.
func Shrink(s Story, fails func(Story) bool) Story {
	try := func(events []Event) {
		if fails(Story{s.Seed, s.Rancher, events}) {
			s.Events = events
		}
	}
	for length := len(s.Events) + 1; len(s.Events) < length; {
		length = len(s.Events)
		for size := max(length/2, 1); size > 0; size /= 2 {
			for i := len(s.Events) - size; i >= 0; i = min(i, len(s.Events)) - size {
				try(slices.Concat(s.Events[:i], s.Events[i+size:]))
			}
		}
		for i := range s.Events { // An order that needs no close timing is easier to follow.
			if relaxed := slices.Clone(s.Events); relaxed[i].Then != aWhile {
				relaxed[i].Then = aWhile
				try(relaxed)
			}
		}
	}
	return s
}
