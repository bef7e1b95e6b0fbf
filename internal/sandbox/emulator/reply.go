package emulator

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"
)

// reply is an HTTP answer.
type reply struct {
	status int
	header http.Header
	body   []byte
	code   string // the error code, for the journal
}

func emptyReply(status int) *reply { return &reply{status: status, header: http.Header{}} }

func jsonReply(status int, body object) *reply {
	return &reply{
		status: status, header: http.Header{"Content-Type": {"application/json; charset=utf-8"}}, body: encode(body),
	}
}

func putStatus(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

// refusal is an error as Azure words it. Rules return nil to let a request pass.
type refusal struct {
	status                 int
	code, subcode, message string
	gateway                bool // from Resource Manager, which wraps its errors; AKS does not
	retryAfter             time.Duration
}

func refuse(status int, code, format string, args ...any) *refusal {
	return &refusal{status: status, code: code, message: fmt.Sprintf(format, args...)}
}

func badRequest(code, format string, args ...any) *refusal {
	return refuse(http.StatusBadRequest, code, format, args...)
}

func invalidParameter(format string, args ...any) *refusal {
	return badRequest("InvalidParameter", format, args...)
}

func gatewayRefusal(status int, code, format string, args ...any) *refusal {
	r := refuse(status, code, format, args...)
	r.gateway = true
	return r
}

func invalidContent(err error) *refusal {
	return gatewayRefusal(http.StatusBadRequest, "InvalidRequestContent",
		"The request content was invalid and could not be deserialized: %v.", err)
}

func noRoute(method, path string) *refusal {
	// Not a 404, which a client would take for a resource that does not exist.
	return gatewayRefusal(http.StatusBadRequest, "InvalidResourceType", "The emulator does not serve %s %s.",
		method, path)
}

func resourceNotFound(resourceType, group, name string) *refusal {
	return gatewayRefusal(http.StatusNotFound, "ResourceNotFound",
		"The Resource '%s/%s' under resource group '%s' was not found. "+
			"For more details please go to https://aka.ms/ARMResourceNotFoundFix",
		resourceType, name, group)
}

func (r *refusal) reply() *reply {
	var answer *reply
	if r.gateway {
		answer = jsonReply(r.status, object{"error": r.detail()})
		answer.header.Set("x-ms-failure-cause", "gateway")
	} else {
		answer = jsonReply(r.status, object{"code": r.code, "details": nil, "message": r.message, "subcode": r.subcode})
	}
	if r.retryAfter > 0 {
		answer.header.Set("Retry-After", strconv.Itoa(wholeSeconds(r.retryAfter)))
	}
	answer.code = r.code
	return answer
}

func (r *refusal) detail() object { return object{"code": r.code, "message": r.message} }

func wholeSeconds(d time.Duration) int { return int(math.Ceil(d.Seconds())) }
