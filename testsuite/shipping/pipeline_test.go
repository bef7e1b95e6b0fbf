package shipping

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// expectAViewerToPlan has a pipeline plan with no right to write, in Kubernetes or in Azure, and with no credential.
func (s *site) expectAViewerToPlan(c *rig.Cluster) {
	t, folder := s.t, s.t.TempDir()
	reader := c.Sub.AddWorkloadIdentity("assertion")
	c.Sub.Restrict(reader, []string{emulator.Reader})
	// This stands for the az command, which prints the token that its login has got.
	//nolint:noctx // It is in process.
	answer, err := s.env.Azure.Client().PostForm(s.env.Azure.URL()+"/"+c.Sub.TenantID+"/oauth2/v2.0/token", url.Values{
		"grant_type": {"client_credentials"}, "client_id": {reader}, "client_assertion": {"assertion"},
		"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
		"scope":                 {"https://management.core.windows.net//.default"},
	})
	rig.Must(t, err)
	defer answer.Body.Close()
	var token struct {
		Value string `json:"access_token"`
	}
	rig.Must(t, json.NewDecoder(answer.Body).Decode(&token))
	rig.Must(t, errors.Join(os.WriteFile(folder+"/token", []byte("assertion"), 0o600), os.WriteFile(folder+"/az",
		fmt.Appendf(nil, "#!/bin/sh\necho '{\"accessToken\":%q,\"expires_on\":4000000000}'\n", token.Value), 0o700)))

	pipeline := s.hire("pipeline", "aksflow-viewer")
	pipeline.environ = append(pipeline.environ, "AZURE_CLIENT_ID="+reader, "AZURE_FEDERATED_TOKEN_FILE="+folder+"/token",
		"PATH="+folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	rig.ExpectText(t, pipeline.aksflow(1, "plan", c.Name), "--azure-login")
	pipeline.aksflow(0, "export", c.Name, "--azure-login=cli", "--dir", folder)
	pipeline.aksflow(0, "export", c.Name, "--azure-login=cli", "--dir", folder, "--as=second")
	file := filepath.Join(folder, c.Spec.ClusterName+".yaml")
	rig.Must(t, os.WriteFile(file, []byte(strings.ReplaceAll(read(t, file), "1.29.0", "1.30.0")), 0o600))
	for _, login := range []string{"cli", "workload"} {
		rig.ExpectText(t, pipeline.aksflow(0, "plan", "-f", folder, "--azure-login="+login),
			"upgrade node pool [np2]", "passed    quota", "not made  permissions", "create the cluster")
	}
}

// expectGuardedReleases wants the author of a rollout of held steps to be one who may approve those.
func (s *site) expectGuardedReleases() {
	c := s.env.ActiveCluster(s.t, func(c *rig.Cluster) {
		c.Annotations = map[string]string{api.AnnotationApproval: "other-person"}
	})
	s.expectAViewerToPlan(c)
	c.Label("env", "merged")
	author := s.hire("author", "aksflow-operator", "aksflow-approver", "owner", "credentials")
	author.aksflow(0, "upgrade", c.Name, "--to=1.29.7", "--control-plane-only", "--yes")
	release := []string{"rollout", "start", "merge", "--held", "--stage=env=merged", "--yes"}
	rig.ExpectText(s.t, s.hire("operator", "aksflow-operator").aksflow(1, release...), "needs the verb approve")
	rig.ExpectText(s.t, author.aksflow(3, release...), "made an edit of this update")
	releaser := s.hire("releaser", "aksflow-operator", "aksflow-approver")
	releaser.aksflow(0, release...)
	s.env.WaitRollout(s.t, "merge", v1alpha1.Completed, "1 of 1")
	s.waitHistory(c, "Rollout merge. Approved by "+releaser.name+". Reason")
}
