package activities

import (
	"fmt"
	"strings"
	"time"
)

// betweenLooks is longer than a step goes without reading Azure, even while that is throttling.
const betweenLooks = 2 * time.Minute

// timeLimit ends work that has taken too long, unless Azure is still seen to work on it.
type timeLimit struct {
	length time.Duration
	end    time.Time
	timer  *time.Timer
	// slow says that Azure was seen at work after the end.
	slow bool
}

func newTimeLimit(start time.Time, length time.Duration, expire func()) *timeLimit {
	end := start.Add(length)
	// A worker that takes over after the end must get to look at Azure.
	left := max(time.Until(end), min(length, betweenLooks))
	return &timeLimit{length: length, end: end, timer: time.AfterFunc(left, expire)}
}

// extend is called whenever Azure is seen at work.
func (l *timeLimit) extend() {
	l.slow = time.Now().After(l.end)
	l.timer.Reset(max(l.length, betweenLooks))
}

// explain adds to the cause of a wait, which may be "", that the work is slow.
func (l *timeLimit) explain(cause string) string {
	if !l.slow {
		return cause
	}
	return strings.TrimPrefix(fmt.Sprintf("%s; this is slow: Azure has been at work for over %s", cause, l.length), "; ")
}
