package activities

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"go.temporal.io/sdk/temporal"
	"golang.org/x/time/rate"

	"github.com/aksflow/aksflow/internal/failure"
)

func TestTemporalRetriesOnlyWhatIsNoFailure(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		err  error
		want string
	}{
		{errors.New("no answer"), "transient false no answer"},
		{fmt.Errorf("wrapped: %w", failure.Refused("a bad spec")), "refused true a bad spec"},
		{failure.Superseded("the config is gone"), "superseded true the config is gone"},
	} {
		got, ok := errors.AsType[*temporal.ApplicationError](forTemporal(test.err))
		if !ok || got.Unwrap() != nil ||
			fmt.Sprintf("%s %t %s", got.Type(), got.NonRetryable(), got.Message()) != test.want {
			t.Errorf("%v becomes %v, want %s", test.err, got, test.want)
		}
	}
}

func TestCausesAreRationedButTheirEndAndALostOneAreNot(t *testing.T) {
	t.Parallel()
	var sent []string
	lost := errors.New("no answer")
	c := &causes{ration: rate.NewLimiter(0, 3), signal: func(cause Cause) (err error) {
		sent = append(sent, cause.Text)
		err, lost = lost, nil
		return err
	}}
	for _, cause := range []string{"", "busy", "busy", "busy", "throttled", "over the ration", ""} {
		c.Waiting(cause)
	}
	if want := []string{"busy", "busy", "throttled", ""}; !slices.Equal(sent, want) {
		t.Errorf("sent %q, want %q", sent, want)
	}
}
