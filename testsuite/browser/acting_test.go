//go:build browser

package browser

import (
	"errors"
	"fmt"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// await waits for the fragments without loading the page again.
func (p *page) await(fragments ...string) {
	p.t.Helper()
	rig.Eventually(p.t, func() error { return p.has(fragments...) })
}

func (p *page) press(keys string) {
	p.t.Helper()
	rig.Must(p.t, chromedp.Do(p.ctx, chromedp.KeyEvent(keys)))
}

// activate uses a link or a button by the keyboard, and waits for the page that it leads to.
func (p *page) activate(selector, text string, fragments ...string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`(e => (e?.focus(), window.left = !!e))([...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q)))`, selector, text))
	p.press("\r")
	p.until(`!window.left && document.readyState == 'complete'`)
	p.await(fragments...)
}

func (p *page) follow(link string, fragments ...string) {
	p.t.Helper()
	p.activate("a", link, fragments...)
}

func (p *page) confirm(button string, fragments ...string) {
	p.t.Helper()
	p.activate("form button", button, fragments...)
}

// faults lists what would keep the page from fitting, from being read aloud, or from working offline.
const faults = `[
	document.documentElement.scrollWidth > innerWidth && 'it is wider than the window',
	document.querySelectorAll('h1').length != 1 && 'it has not exactly one h1',
	...[...document.querySelectorAll('a, button, input:not([type=hidden]), select, progress')].
		filter(e => !e.textContent.trim() && !e.ariaLabel && !e.labels?.length).map(e => 'no name: ' + e.outerHTML),
	...performance.getEntriesByType('resource').filter(r => !r.name.startsWith(location.origin))
	    .map(r => 'loads ' + r.name),
].filter(Boolean).join('; ')`

// look checks the page in a wide light window and a narrow dark one, and photographs it.
func (p *page) look(name string) {
	p.t.Helper()
	for _, screen := range []struct {
		suffix, scheme string
		width          int64
	}{{"-narrow", "dark", 400}, {"-dark", "dark", 1400}, {"", "light", 1400}} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		rig.Must(p.t, errors.Join(err, chromedp.Do(p.ctx, chromedp.EmulateViewport(screen.width, 960))))
		if found, err := evaluate[string](p, faults); found != "" || err != nil {
			p.t.Errorf("%s%s: %s %v", name, screen.suffix, found, err)
		}
		p.photograph(name + screen.suffix)
	}
}
