package cli

import (
	"cmp"
)

// journal prints a cluster's progress as plain lines, each once.
type journal struct {
	*printer
	last, note string
}

func (j *journal) see(s *clusterStatus) error {
	if s.Note != j.note && s.Note != "" {
		j.line("%s", s.Note)
	}
	j.note = s.Note
	news := s.Message
	if s.ended() {
		news = s.title() + " is " + string(s.State) + "."
		if s.Failure != "" {
			news = s.title() + " is " + string(s.State) + ": " + s.Failure
		}
	}
	if news = cmp.Or(news, j.last); news != j.last {
		j.line("%s", news)
	}
	j.last = news
	return nil
}
