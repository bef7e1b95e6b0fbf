//go:build browser

package browser

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/aksflow/aksflow/testsuite/internal/chromium"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

var screenshots = flag.String("screenshots", "", "save pictures of the pages in this folder")

func TestMain(m *testing.M) { rig.Main(m, 1) }

// page is one tab of a browser that can reach loopback and nothing else.
type page struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) *page {
	t.Helper()
	p := &page{t: t, ctx: chromium.Open(t)}
	t.Cleanup(func() {
		if t.Failed() {
			p.photograph("failure")
		}
	})
	return p
}

func evaluate[T any](p *page, script string) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, 30*time.Second)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](script))
}

// roots is the page and its frames. The UI renders Markdown in frames.
const roots = `[document, ...[...document.querySelectorAll('iframe')].map(f => f.contentDocument).filter(d => d?.body)]`

// open loads a page until it has every fragment, since a run's details arrive by a query that the page makes once.
func (p *page) open(url string, fragments ...string) {
	p.t.Helper()
	var loaded time.Time
	rig.Eventually(p.t, func() error {
		if time.Since(loaded) > 40*time.Second {
			if err := chromedp.Do(p.ctx, chromedp.Navigate(url)); err != nil {
				return err
			}
			loaded = time.Now()
			// Painted without a GPU, the UI's endless animations would take a whole core.
			if _, err := evaluate[bool](p, stopAnimations); err != nil {
				return err
			}
		}
		return p.has(fragments...)
	})
}

const stopAnimations = `(s => (s.replaceSync('* {animation: none !important}'), document.adoptedStyleSheets = [s], true))(new CSSStyleSheet())`

func (p *page) has(fragments ...string) error {
	text, err := evaluate[string](p, roots+`.map(d => d.body.innerText).join('\n')`)
	if err != nil {
		return err
	}
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			return fmt.Errorf("the page lacks %q:\n%s", fragment, text)
		}
	}
	return nil
}

// click waits for an enabled element that matches the selector and has the text.
func (p *page) click(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`(e => (e?.click(), !!e))([...document.querySelectorAll(%q)].find(e => !e.disabled && e.checkVisibility() && e.textContent.includes(%q)))`, selector, text))
}

// choose opens one of the UI's drop-down lists, and picks the first option that has the text.
func (p *page) choose(list, text string) {
	p.t.Helper()
	p.click("button:has("+list+")", "")
	p.click("[role=option]", text)
}

func (p *page) until(script string) {
	p.t.Helper()
	rig.Eventually(p.t, func() error {
		ok, err := evaluate[bool](p, script)
		if err != nil {
			return err
		}
		return rig.Unless(ok, "still false: %s", script)
	})
}

func (p *page) photograph(name string) {
	if *screenshots == "" {
		return
	}
	png, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	rig.Must(p.t, err)
	rig.Must(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o644))
}
