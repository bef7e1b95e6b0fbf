package api

// Check is one thing that a plan has looked at before its first write.
type Check struct {
	Name   string      `json:"name"`
	Result CheckResult `json:"result"`
	// Detail has the numbers, or why the check was not made.
	Detail string `json:"detail,omitempty"`
	// Remedy says what to do about a failure.
	Remedy string `json:"remedy,omitempty"`
}

// CheckResult is how a check came out.
type CheckResult string

// The results.
const (
	CheckPassed  CheckResult = "passed"
	CheckFailed  CheckResult = "failed"
	CheckNotMade CheckResult = "not made"
)
