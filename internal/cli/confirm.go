package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// confirm asks on the terminal. If the answer is not yes, its error says what was not done.
// Without a terminal, it names the flags that do instead.
func confirm(cmd *cobra.Command, question, notDone, flags string) error {
	keyboard := keyboardOf(cmd)
	if keyboard == nil {
		return fmt.Errorf("%s, since there is no terminal to ask on: pass %s", notDone, flags)
	}
	fmt.Fprint(cmd.ErrOrStderr(), question+" [y/N] ")
	answer, err := interruptible(cmd.Context(), func() (string, error) {
		return bufio.NewReader(keyboard).ReadString('\n')
	})
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New(notDone)
	}
	return nil
}

// keyboardOf returns the terminal on which a person can answer, or nil.
func keyboardOf(cmd *cobra.Command) *os.File {
	if file, ok := cmd.InOrStdin().(*os.File); ok && isTerminal(file) {
		return file
	}
	return nil
}
