package text_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/text"
)

func each(t *testing.T, f func(string) string, cases map[string]string) {
	t.Helper()
	t.Parallel()
	for in, want := range cases {
		if got := f(in); got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
}

func TestPlainLeavesNothingThatATerminalActsOn(t *testing.T) {
	each(t, text.Plain, map[string]string{
		"größe → 大 *b*":           "größe → 大 *b*",
		"a\r\nb\nc\rd\te\u2028f":  "a b c d e f",
		"\x1b[2J\x1b]0;title\x07": `\x1b[2J\x1b]0;title\a`,
		"\u009b31m\x00\x7f":       `\u009b31m\x00\x7f`,
		"gpj.\u202eexe":           `gpj.\u202eexe`,
		"\x9b":                    "\ufffd",
	})
}

func TestMarkdownCannotBeLeftFromInside(t *testing.T) {
	each(t, text.Markdown, map[string]string{
		"[x](https://example.com) <b>": "` [x](https://example.com) <b> `",
		"`a` ``` b":                    "```` `a` ``` b ````",
		"a\n\n# b":                     "` a  # b `",
	})
}

func TestAShellReadsAQuotedWordBackAsItWas(t *testing.T) {
	t.Parallel()
	for _, word := range []string{"", "a b", `it's "so"`, "$HOME `echo x` $(echo y); *", "a\\\nb"} {
		out, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '<%s>' "+text.Shell(word)).Output()
		if want := "<" + word + ">"; err != nil || string(out) != want {
			t.Errorf("the shell printed %q (%v), want %q", out, err, want)
		}
	}
}

func TestClipCountsCharactersAndMarksTheCut(t *testing.T) {
	each(t, func(s string) string { return text.Clip(s, 3) }, map[string]string{"": "", "äöü": "äöü", "äöüß": "äö…"})
}

func TestAListReadsAsASentence(t *testing.T) {
	each(t, func(s string) string { return text.List(strings.Fields(s), 3) }, map[string]string{
		"": "", "a": "a", "a b": "a and b", "a b c": "a, b and c", "a b c d e": "a, b, c and 2 more",
	})
}

func TestACommandInMarkdownWrapsAndStillPastes(t *testing.T) {
	t.Parallel()
	for length := range 80 {
		want := strings.Repeat("x", length) + strings.Repeat(`{"owner":"Bob's \"shop\" $HOME"}`, 6)
		block := strings.Split(text.MarkdownCommand("printf %s "+text.Shell(want)), "\n")
		if longest := len(slices.MaxFunc(block, func(a, b string) int { return len(a) - len(b) })); longest > 80 {
			t.Fatalf("a line has %d characters", longest)
		}
		got, err := exec.CommandContext(t.Context(), "sh", "-c", strings.Join(block[1:len(block)-1], "\n")).Output()
		if err != nil || string(got) != want {
			t.Fatalf("the shell made %q of %q (%v)", got, block, err)
		}
	}
}

func TestACellIsNeverAFormula(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"=cmd()": "'=cmd()", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "' =1", "\r\n=1": "' =1",
		"＝1":   "'＝1",
		`"=1"`: `'"=1"`, "a;=1": "a;'=1", "env=prod": "env=prod", "2027-01-31": "2027-01-31",
	} {
		if got := text.Cell(given); got != want {
			t.Errorf("%q gives %q, want %q", given, got, want)
		}
	}
}
