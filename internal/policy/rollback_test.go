package policy_test

import (
	"slices"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

func TestARollbackIsReadAsItWasWritten(t *testing.T) {
	t.Parallel()
	written := []policy.Rollback{
		{Pool: "a", Version: "1.32.7"},
		{Pool: "b", Version: "1.32.7", Mark: "2"},
		{Pool: "c", Version: "1.32.7", Image: "AKSUbuntu-2204gen2containerd-202501.07.0"},
		{Pool: "d", Version: "1.32.7", Image: "AKSUbuntu-2204gen2containerd-202501.07.0", Mark: "3"},
	}
	read, err := policy.Parse(annotations{api.AnnotationRollback: policy.JoinRollbacks(written)}, nil)
	if err != nil || !slices.Equal(read.Rollbacks, written) {
		t.Errorf("got %q and the error %v, want %q", read.Rollbacks, err, written)
	}
}
