package configs

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/text"
)

// Event records a Kubernetes Event on a config, of type Normal or Warning. It
// only logs a failure: Events are a courtesy, and the record has the same words.
// Kubernetes' recorder is not used, because it drops an object's Events after 25 in a row, and
// those in its queue at exit.
func (s *Store) Event(ctx context.Context, c *Config, eventType, reason, message string) {
	now := metav1.Now()
	err := s.kube.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, GenerateName: c.Name + "-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: api.GroupVersion.String(), Kind: api.Kind, Namespace: c.Namespace, Name: c.Name, UID: c.UID,
		},
		Type: eventType, Reason: reason, Message: text.Clip(message, 1024),
		Source: corev1.EventSource{Component: "aksflow"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not record an Event", "config", c.Name)
	}
}
