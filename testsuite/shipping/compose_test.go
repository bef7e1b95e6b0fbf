package shipping

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestComposeRunsAksflowOnTheUsersKubeconfigAndPublishesOnlyOnLoopback(t *testing.T) {
	t.Parallel()
	const kubeconfig = "/home/user/rancher.yaml"
	var project struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
			Deploy      struct{ Replicas int }
			Volumes     []struct{ Source, Target string }
			Ports       []struct {
				HostIP    string `json:"host_ip"`
				Published string
			}
		}
	}
	config := newTool(t, "docker-compose", kubeconfig).run("--file="+root+"docker-compose.yml", "config", "--format=json")
	rig.Must(t, json.Unmarshal([]byte(config), &project))

	var ports []string
	for _, service := range project.Services {
		for _, port := range service.Ports {
			ports = append(ports, port.HostIP+":"+port.Published)
		}
	}
	if slices.Sort(ports); !slices.Equal(ports, []string{"127.0.0.1:7233", "127.0.0.1:8233"}) {
		t.Errorf("the published ports are %q", ports)
	}
	for name, replicas := range map[string]int{"starter": 1, "worker": 2} {
		s := project.Services[name]
		if !slices.Equal(s.Command, []string{name}) || max(s.Deploy.Replicas, 1) != replicas ||
			s.Volumes[0].Source != kubeconfig || s.Volumes[0].Target != s.Environment["KUBECONFIG"] {
			t.Errorf("the %s is %+v", name, s)
		}
	}
}
