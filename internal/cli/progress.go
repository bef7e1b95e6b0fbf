package cli

import "github.com/aksflow/aksflow/internal/fleet"

// progressLines prints a cluster's progress as plain lines, each once.
type progressLines struct {
	*printer
	last, note string
}

func (l *progressLines) see(s *fleet.Details) error {
	if s.Note != l.note {
		l.lines("%s", s.Note)
	}
	l.note = s.Note
	news := s.Message
	if s.Ended() {
		news = s.Title() + " is " + string(s.State) + "."
		if s.Failure != "" {
			news = s.Title() + " is " + string(s.State) + ": " + s.Failure
		} else if s.Faults() != "" {
			news = s.Title() + " is " + string(s.State) + ", but " + s.Faults() + "."
		}
	}
	if news != "" && news != l.last {
		l.line("%s", news)
		l.last = news
	}
	return nil
}
