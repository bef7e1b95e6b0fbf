package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/aksflow/aksflow/internal/cli"
)

var (
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^a-z0-9 -]`)
	// commandLine finds a command at the start of a line in a block, or between backquotes.
	commandLine = regexp.MustCompile("(?m)```sh\n[^`]*```|`aksflow [^`\n]*`")
	invocation  = regexp.MustCompile("(?m)(?:^|`|bin/)aksflow ([^`#|>\n]*)")
)

// pages returns the text of every page by its path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, pattern := range []string{"../../*.md", "../*.md"} {
		files, err := filepath.Glob(pattern)
		if err != nil || files == nil {
			t.Fatalf("no page matches %s (%v)", pattern, err)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			all[file] = string(text)
		}
	}
	return all
}

// anchors returns those that GitHub gives to a page's headings.
func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	for file, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			path, anchor := file, match[2]
			if match[1] != "" {
				path = filepath.Join(filepath.Dir(file), match[1])
			}
			target, err := os.ReadFile(path)
			if err != nil {
				if _, err := os.ReadDir(path); err != nil {
					t.Errorf("%s links to %s, which does not exist", file, match[1])
				}
			} else if anchor != "" && !slices.Contains(anchors(string(target)), anchor) {
				t.Errorf("%s links to %s#%s, which is no heading there", file, match[1], anchor)
			}
		}
	}
}

func TestEveryCommandAndFlagInTheManualExists(t *testing.T) {
	t.Parallel()
	root := cli.NewRoot()
	root.InitDefaultCompletionCmd()
	for file, page := range pages(t) {
		code := strings.Join(commandLine.FindAllString(page, -1), "\n")
		for _, match := range invocation.FindAllStringSubmatch(code, -1) {
			words := strings.Fields(match[1])
			if slices.Contains(words, "--help") {
				continue
			}
			cmd, _, err := root.Find(words)
			if err != nil {
				t.Errorf("%s shows aksflow %s: %v", file, match[1], err)
				continue
			}
			known := pflag.NewFlagSet("", pflag.ContinueOnError)
			known.AddFlagSet(cmd.LocalFlags())
			known.AddFlagSet(cmd.InheritedFlags())
			for _, word := range words {
				name, _, _ := strings.Cut(word, "=")
				if long, isFlag := strings.CutPrefix(name, "--"); isFlag && known.Lookup(long) == nil {
					t.Errorf("%s shows %s with %s, which it does not take", file, cmd.CommandPath(), name)
				}
			}
		}
	}
}
