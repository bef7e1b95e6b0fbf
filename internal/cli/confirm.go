package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// confirm asks on the terminal. If the answer is not yes, its error says what was not done.
// Without a terminal, it names the flags that do instead.
func confirm(cmd *cobra.Command, question, notDone, flags string) error {
	if !canAsk(cmd) {
		return fmt.Errorf("%s, since there is no terminal to ask on: pass %s", notDone, flags)
	}
	fmt.Fprint(cmd.ErrOrStderr(), question+" [y/N] ")
	answer, err := interruptible(cmd.Context(), func() (string, error) {
		return bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	})
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New(notDone)
	}
	return nil
}

// canAsk reports whether there is a terminal on which a person can answer.
func canAsk(cmd *cobra.Command) bool { return isTerminal(cmd.InOrStdin()) }
