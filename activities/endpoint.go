package activities

import "context"

// saveEndpoint gives Rancher the cluster's address. The certificate goes straight
// from Azure to the Secret, and so stays out of the history.
func (s *stepRun) saveEndpoint(ctx context.Context) error {
	return s.retry(ctx, func() error {
		if err := s.Allow(ctx); err != nil {
			return err
		}
		server, ca, err := s.azure.Endpoint(ctx, s.id)
		if err != nil {
			return err
		}
		return s.Rancher.SaveEndpoint(ctx, s.config.AKSClusterConfig, server, ca)
	})
}
