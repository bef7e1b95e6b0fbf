package testsuite

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, 7) }

func scale(pool string, count int64) func(*api.Spec) {
	return func(spec *api.Spec) { rig.Pool(spec, pool).Count = &count }
}

// managementCluster names one of Rancher's, for a write that goes past the stand-in.
func managementCluster(name string) *unstructured.Unstructured {
	cluster := &unstructured.Unstructured{}
	cluster.SetAPIVersion("management.cattle.io/v3")
	cluster.SetKind("Cluster")
	cluster.SetName(name)
	return cluster
}
