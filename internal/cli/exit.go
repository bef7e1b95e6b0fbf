package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/aksflow/aksflow/internal/text"
)

// The exit codes. Scripts rely on them.
const (
	exitError       = 1
	exitChanges     = 2
	exitFailed      = 3
	exitTimedOut    = 4
	exitGated       = 5
	exitInterrupted = 130
)

// exit ends a command with a code. Its reason is empty if the output has said it all.
type exit struct {
	code   int
	reason string
}

func (e *exit) Error() string { return e.reason }

// exitIfAny returns the exit of a command that has printed these items, or nil if none matches.
func exitIfAny[T any](code int, items []T, matches func(T) bool) error {
	if slices.ContainsFunc(items, matches) {
		return &exit{code: code}
	}
	return nil
}

// reportError prints why a command ended, and returns its exit code.
func reportError(ctx context.Context, w io.Writer, err error) int {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	printErrors(w, err)
	if e, ok := errors.AsType[*exit](err); ok {
		return e.code
	}
	return exitError
}

// printErrors gives each of several joined errors a line.
func printErrors(w io.Writer, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		for _, err := range joined.Unwrap() {
			printErrors(w, err)
		}
	} else if err.Error() != "" {
		fmt.Fprintln(w, "Error:", text.Plain(err.Error()))
	}
}

// interruptible lets Ctrl-C end a read of the standard input, which no context reaches.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
