package web

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
)

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxForm = 16 << 10
)

// guard keeps other web pages and other users of the machine out. The secret is in
// the path and not in a cookie, which a browser would send to every port of this host.
func guard(root string, next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(http.StripPrefix(root, next), maxForm))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
			"X-Content-Type-Options": "nosniff", "Cross-Origin-Opener-Policy": "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		// Any port will do, for a tunnel. Another name may be one that a stranger has pointed at loopback.
		host := (&url.URL{Host: r.Host}).Hostname()
		switch path := r.URL.Path; {
		case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host):
			http.Error(w, "This page answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(path[:min(len(path), len(root))]), []byte(root)) == 0:
			http.Error(w, "Open the whole address that aksflow ui has printed. It is new at each start.",
				http.StatusForbidden)
		case path == root:
			http.Redirect(w, r, root+"/", http.StatusSeeOther)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
