package azure

import (
	"fmt"
	"testing"
)

func TestOnlyAutoscalersLeaveADigestAsItIs(t *testing.T) {
	t.Parallel()
	digest := func(autoscales bool, count int) Digest {
		_, digest, ok := identify(fmt.Appendf(nil, `{"eTag":"%[2]d",
"id":"/subscriptions/s/resourcegroups/g/providers/Microsoft.ContainerService/managedClusters/c",
"properties":{"agentPoolProfiles":[{"eTag":"%[2]d","enableAutoScaling":%[1]t,"count":%[2]d}]}}`, autoscales, count))
		if !ok {
			t.Fatal("the entry is not understood")
		}
		return digest
	}
	if digest(true, 1) != digest(true, 2) {
		t.Error("an autoscaler changes the digest")
	}
	if digest(false, 1) == digest(false, 2) || digest(true, 1) == digest(false, 1) {
		t.Error("a person does not change the digest")
	}
}
