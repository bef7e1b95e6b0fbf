package specfile

import (
	"bytes"
	"regexp"
	"slices"
)

// These match the start of a line.
var (
	documentStart = regexp.MustCompile(`^---\s`)
	documentEnd   = regexp.MustCompile(`^\.\.\.\s`)
	noContent     = regexp.MustCompile(`^(---\s)?\s*(#|$)`)
	itemsKey      = regexp.MustCompile(`^items:\s+(#|$)`)
	itemStart     = regexp.MustCompile(`^( *-)\s`)
	objectStart   = regexp.MustCompile(`^( *(?:- +)?)\w+:\s`)
	unindented    = regexp.MustCompile(`^([^-#\s]|-\S)`)
)

// part is some whole lines of a YAML file.
type part struct {
	text        []byte
	linesBefore int
	// itemsLine is the line of "items:" in a list whose items were cut out, or 0.
	itemsLine int
}

// cut guesses from the starts of lines where documents and the items of lists
// begin. The parser returns nothing smaller than a document, and its nodes take
// some 40 times the memory of their text.
func cut(data []byte) (parts []part) {
	for _, document := range (part{text: data}).split(documentStart.Match) {
		parts = append(parts, document.cutItems()...)
	}
	return parts
}

// hasRareLineBreaks reports whether YAML finds lines that end in neither LF nor CRLF.
func hasRareLineBreaks(data []byte) bool {
	return bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n")) ||
		bytes.ContainsAny(data, "\u0085\u2028\u2029")
}

// cutItems turns a list in block style into the list without its items, and
// then each item. Any other document stays one part.
func (p part) cutItems() []part {
	list := part{linesBefore: p.linesBefore}
	_, body := p.cutAt(hasContent)
	if !itemStart.Match(body.text) {
		_, body = body.cutAt(itemsKey.Match)
		list.itemsLine = body.linesBefore + 1
		_, body = body.cutAt(func(line []byte) bool { return hasContent(line) && !itemsKey.Match(line) })
	}
	dash := itemStart.FindSubmatch(body.text)
	if dash == nil {
		return []part{p}
	}
	items, tail := body, part{}
	if list.itemsLine != 0 {
		items, tail = body.cutAt(unindented.Match)
	}
	// Empty lines take the place of the items, so that the tail keeps its line numbers.
	gap := bytes.Repeat([]byte("\n"), bytes.Count(items.text, []byte("\n")))
	list.text = slices.Concat(p.text[:len(p.text)-len(body.text)], gap, tail.text)
	ended := false // An item after "..." is a mistake, which a cut would hide from the parser.
	return append([]part{list}, items.split(func(line []byte) bool {
		ended = ended || documentEnd.Match(line)
		return !ended && bytes.HasPrefix(line, dash[1]) && itemStart.Match(line)
	})...)
}

// oversizedObject returns the start of a part that is too large and cannot be a list.
func (p part) oversizedObject() (position, bool) {
	if len(p.text) <= maxObjectSize || bytes.Contains(p.text, []byte("items")) {
		return position{}, false
	}
	_, body := p.cutAt(hasContent)
	indent := objectStart.FindSubmatch(body.text)
	if indent == nil {
		return position{}, false
	}
	return position{body.linesBefore + 1, len(indent[1]) + 1}, true
}

func hasContent(line []byte) bool { return !noContent.Match(line) }

// cutAt cuts before the first line that matches. Without one, the rest is empty.
func (p part) cutAt(matches func(line []byte) bool) (before, rest part) {
	rest = p
	for line := range bytes.Lines(p.text) {
		if matches(line) {
			break
		}
		rest.text = rest.text[len(line):]
		rest.linesBefore++
	}
	p.text = p.text[:len(p.text)-len(rest.text)]
	return p, rest
}

// split cuts before every line that matches.
func (p part) split(matches func(line []byte) bool) (parts []part) {
	for len(p.text) > 0 {
		// The first line begins this part, whether it matches or not.
		_, tail, _ := bytes.Cut(p.text, []byte("\n"))
		_, rest := part{text: tail, linesBefore: p.linesBefore + 1}.cutAt(matches)
		p.text = p.text[:len(p.text)-len(rest.text)]
		parts = append(parts, p)
		p = rest
	}
	return parts
}
