package cli

import "time"

const (
	// answerTimeout is how long a person is kept waiting for something that a command can do without.
	answerTimeout = 5 * time.Second
	// listTimeout bounds a question to Kubernetes or Temporal that a command needs answered.
	listTimeout = 30 * time.Second
	// azureTimeout bounds what a command asks Azure about one cluster or credential.
	azureTimeout = time.Minute
)
