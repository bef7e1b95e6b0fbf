package emulator

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

const tokenLifetime = time.Hour

type token struct {
	principal *principal
	expires   time.Time
}

func (s *Server) tenant(id string) *Subscription {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.tenants[id]
}

func (s *Server) openIDConfiguration(r *http.Request, tenant string) *reply {
	if s.tenant(tenant) == nil {
		return unknownTenant("invalid_tenant", tenant)
	}
	authority := origin(r) + "/" + tenant
	return jsonReply(http.StatusOK, object{
		"authorization_endpoint": authority + "/oauth2/v2.0/authorize",
		"token_endpoint":         authority + "/oauth2/v2.0/token",
		"issuer":                 authority + "/v2.0",
	})
}

func (s *Server) serveToken(r *http.Request, tenant string, body []byte) (*reply, error) {
	sub := s.tenant(tenant)
	if sub == nil {
		return unknownTenant("invalid_request", tenant), nil
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return entraError(http.StatusBadRequest, "invalid_request", 9002313,
			"Invalid request. Request is malformed or invalid."), nil
	}
	p, refused := s.signIn(sub, form)
	c := tokenCall(sub, r, form.Get("client_id"), form.Get("scope"))
	if refused != nil {
		c.record(refused)
		return refused, nil
	}
	accessToken, _ := s.issue(sub, p)
	return c.serve(r.Context(), func() *reply {
		return jsonReply(http.StatusOK, object{
			"token_type": "Bearer", "expires_in": wholeSeconds(tokenLifetime), "access_token": accessToken,
		})
	})
}

// signIn returns the principal that a token request proves, or Entra's refusal.
func (s *Server) signIn(sub *Subscription, form url.Values) (*principal, *reply) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	clientID := form.Get("client_id")
	p := s.principals[strings.ToLower(clientID)]
	assertion, secret := strings.TrimSpace(form.Get("client_assertion")), form.Get("client_secret")
	switch {
	case form.Get("grant_type") != "client_credentials":
		return nil, entraError(http.StatusBadRequest, "unsupported_grant_type", 70003,
			"The app requested an unsupported grant type '%s'.", form.Get("grant_type"))
	case !strings.Contains(form.Get("scope"), "/.default"):
		return nil, entraError(http.StatusBadRequest, "invalid_scope", 1002012, "The provided value for scope %s is not "+
			"valid. Client credential flows must have a scope value with /.default suffixed to the resource identifier.",
			form.Get("scope"))
	case p == nil || !p.reaches[sub]:
		return nil, entraError(http.StatusBadRequest, "unauthorized_client", 700016,
			"Application with identifier '%s' was not found in the directory '%s'.", clientID, sub.TenantID)
	case assertion != "" && assertion != strings.TrimSpace(p.assertion):
		return nil, entraError(http.StatusUnauthorized, "invalid_client", 700213,
			"No matching federated identity record found for presented assertion.")
	case assertion != "":
		return p, nil
	case secret == "" || secret != p.secret:
		return nil, entraError(http.StatusUnauthorized, "invalid_client", 7000215, "Invalid client secret provided. "+
			"Ensure the secret being sent in the request is the client secret value, not the client secret ID, "+
			"for a secret added to app '%s'.", clientID)
	case p.secretExpired:
		return nil, entraError(http.StatusUnauthorized, "invalid_client", 7000222,
			"The provided client secret keys for app '%s' are expired.", clientID)
	}
	return p, nil
}

// serveManagedIdentityToken is App Service's token endpoint. Its address comes
// from the environment, so a client never tries the metadata service.
func (s *Server) serveManagedIdentityToken(r *http.Request) (*reply, error) {
	s.mu.RLock()
	p := s.identities[r.Header.Get("X-Identity-Header")]
	s.mu.RUnlock()
	query := r.URL.Query()
	if p == nil {
		return jsonReply(http.StatusUnauthorized, object{
			"statusCode": http.StatusUnauthorized, "message": "The X-IDENTITY-HEADER header is missing or wrong.",
		}), nil
	}
	if named := query.Get("client_id"); named != "" && !strings.EqualFold(named, p.clientID) {
		return jsonReply(http.StatusBadRequest, object{
			"statusCode": http.StatusBadRequest, "message": "Unable to load the proper Managed Identity.",
		}), nil
	}
	accessToken, expires := s.issue(p.home, p)
	return tokenCall(p.home, r, p.clientID, query.Get("resource")).serve(r.Context(), func() *reply {
		return jsonReply(http.StatusOK, object{
			"token_type":   "Bearer",
			"access_token": accessToken,
			"expires_on":   strconv.FormatInt(expires.Unix(), 10),
			"resource":     query.Get("resource"),
			"client_id":    p.clientID,
		})
	})
}

func tokenCall(sub *Subscription, r *http.Request, clientID, scope string) *call {
	return &call{
		sub: sub, route: route{method: r.Method, kind: Token}, path: r.URL.Path, clientID: clientID, scope: scope,
	}
}

func (s *Server) issue(sub *Subscription, p *principal) (accessToken string, expires time.Time) {
	accessToken, expires = sub.newSecret("eyJ0eXAiOiJKV1QifQ."), time.Now().Add(tokenLifetime)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens[accessToken] = token{principal: p, expires: expires}
	return accessToken, expires
}

func unknownTenant(kind, tenant string) *reply {
	return entraError(http.StatusBadRequest, kind, 90002, "Tenant '%s' not found. Check to make sure you have the "+
		"correct tenant ID and are signing into the correct cloud.", tenant)
}

func entraError(status int, kind string, number int, format string, args ...any) *reply {
	code, trace, correlation := fmt.Sprintf("AADSTS%d", number), uuid.NewString(), uuid.NewString()
	timestamp := time.Now().UTC().Format("2006-01-02 15:04:05Z")
	answer := jsonReply(status, object{
		"error": kind,
		"error_description": fmt.Sprintf("%s: %s\r\nTrace ID: %s\r\nCorrelation ID: %s\r\nTimestamp: %s",
			code, fmt.Sprintf(format, args...), trace, correlation, timestamp),
		"error_codes":    []int{number},
		"timestamp":      timestamp,
		"trace_id":       trace,
		"correlation_id": correlation,
		"error_uri":      fmt.Sprintf("https://login.microsoftonline.com/error?code=%d", number),
	})
	answer.code = code
	return answer
}
