package configs

import (
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
)

// recentLife is how long an answer is reused, so that the runs of a fleet share one request.
const recentLife = time.Second

// recent has the answers of the last moment to one kind of question.
type recent[Answer any] struct{ answers *cache.Expiring }

func newRecent[Answer any]() recent[Answer] { return recent[Answer]{cache.NewExpiring()} }

// get returns the recent answer about key, or else asks.
func (r recent[Answer]) get(key string, ask func() (Answer, error)) (Answer, error) {
	if answer, ok := r.answers.Get(key); ok {
		return answer.(Answer), nil
	}
	return r.refresh(key, ask)
}

// refresh asks in any case.
func (r recent[Answer]) refresh(key string, ask func() (Answer, error)) (Answer, error) {
	r.answers.Delete(key)
	answer, err := ask()
	if err == nil {
		r.answers.Set(key, answer, recentLife)
	}
	return answer, err
}
