// Package browser tests Temporal's real web UI in headless Chromium. It needs
// the build tag browser: run it with make test-browser.
package browser
