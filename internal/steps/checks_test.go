package steps_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

const subnet = "/subscriptions/{subscription}/resourceGroups/net/providers/Microsoft.Network/virtualNetworks/v/" +
	"subnets/nodes"

// threePools has 2 + 4 + 32 vCPUs, and 31 addresses for each of its 7 nodes.
var threePools = strings.ReplaceAll(`{"properties":{"networkProfile":{"networkPlugin":"azure"},"agentPoolProfiles":[
	{"name":"sys","mode":"System","count":1,IN},{"name":"work","mode":"User","count":2,IN},
	{"name":"zbig","mode":"User","count":4,"vmSize":"Standard_D8s_v5","upgradeSettings":{"maxSurge":"75%"},IN}]}}`, "IN", `"vnetSubnetID":"`+subnet+`"`)

func (m *managed) upgradeAll() {
	m.spec.KubernetesVersion = "1.33.5"
	for i := range m.spec.NodePools {
		m.spec.NodePools[i].OrchestratorVersion = "1.33.5"
	}
}

var wholeUpgrade = []string{"PutCluster", "PutPool sys", "PutPool work", "PutPool zbig"}

func TestAnUpgradeThatAzureWouldStopHalfWayDoesNotBegin(t *testing.T) {
	t.Parallel()
	for failure, obstacle := range map[string]func(*emulator.Settings, *managed){
		"needs 24 more vCPUs of standardDSv5Family in eastus; 10 are free": func(s *emulator.Settings, _ *managed) {
			s.VCPUQuota = map[string]int{"standardDSv5Family": 42}
		},
		"needs 24 more vCPUs of cores in eastus; 21 are free": func(s *emulator.Settings, _ *managed) {
			s.VCPUQuota = map[string]int{"cores": 59}
		},
		"needs 93 more addresses in subnet nodes; 34 are free": func(s *emulator.Settings, _ *managed) {
			s.SubnetAddresses = map[string]int{"nodes": 251}
		},
		`the lock "keep" on /subscriptions/`: func(s *emulator.Settings, m *managed) {
			s.Locks = map[string]string{m.id.String() + "/agentPools/zbig": "ReadOnly"}
		},
	} {
		t.Run(failure, func(t *testing.T) {
			withImport(t, threePools, func(t *testing.T, m *managed) {
				m.Configure(func(s *emulator.Settings) { obstacle(s, m) })
				m.upgradeAll()
				fails(t, m.run(), api.OutcomeBlocked, failure)
				m.wrote()

				m.spec.Tags["team"], m.want("work").Count = "b", new(int64(1))
				fails(t, m.run(), api.OutcomeBlocked, "a check before the first write failed")
				m.wrote("PatchTags", "PutPool work")

				m.Configure(func(s *emulator.Settings) { s.VCPUQuota, s.SubnetAddresses, s.Locks = nil, nil, nil })
				pass(10 * time.Second)
				m.settles(wholeUpgrade...)
			})
		})
	}
}

func TestWhatJustFitsPassesTheChecks(t *testing.T) {
	withImport(t, threePools, func(_ *testing.T, m *managed) {
		m.Configure(func(s *emulator.Settings) {
			s.VCPUQuota, s.SubnetAddresses = map[string]int{"standardDSv5Family": 56, "cores": 62, "lowPriorityCores": 0},
				map[string]int{"nodes": 310}
			s.Locks = map[string]string{m.id.String(): "CanNotDelete", m.id.String() + "2": "ReadOnly"}
		})
		m.upgradeAll()
		m.settles(wholeUpgrade...)
	})
}

func TestTheChecksCoverRotationsSizesAndPermissions(t *testing.T) {
	t.Parallel()
	resize := func(m *managed, size string) {
		m.annotations[api.AnnotationRotation], m.want("work").VMSize = "allow", size
	}
	for failure, given := range map[string]func(*managed){
		"needs 32 more vCPUs of standardDSv5Family": func(m *managed) { // The temporary pool and the new one, side by side.
			m.Configure(func(s *emulator.Settings) { s.VCPUQuota = map[string]int{"standardDSv5Family": 63} })
			resize(m, "Standard_D8s_v5")
		},
		"region eastus has no VM size Standard_D8s_v50": func(m *managed) { resize(m, "Standard_D8s_v50") },
		"may not use the VM size Standard_D4s_v5": func(m *managed) {
			m.Configure(func(s *emulator.Settings) { s.UnavailableVMSizes = []string{"Standard_D4s_v5"} })
			resize(m, "Standard_D4s_v5")
		},
		"in zone 1, 2 and 3 of eastus, and not in zone 4": func(m *managed) {
			resize(m, "Standard_D4s_v5")
			m.want("work").AvailabilityZones = []string{"4"}
		},
		`the lock "keep"`: func(m *managed) {
			m.Configure(func(s *emulator.Settings) {
				s.Locks = map[string]string{"/subscriptions/" + m.ID + "/resourceGroups/RG": "CanNotDelete"}
			})
			resize(m, "Standard_D4s_v5")
		},
		"lacks Microsoft.ContainerService/managedClusters/agentPools/delete": func(m *managed) {
			const aks = "Microsoft.ContainerService/managedClusters/"
			m.Restrict(m.ClientID, []string{
				aks + "read", aks + "agentPools/read", aks + "agentPools/write", "Microsoft.Authorization/permissions/read",
			})
			resize(m, "Standard_D4s_v5")
		},
	} {
		t.Run(failure, func(t *testing.T) {
			withImport(t, threePools, func(t *testing.T, m *managed) {
				given(m)
				fails(t, m.run(), api.OutcomeBlocked, failure)
				m.wrote()
				equal(t, m.record.Rotations, nil)
			})
		})
	}
}

func TestASpotPoolCountsOnlyTowardsTheSpotQuota(t *testing.T) {
	withImport(t, withWork(`"scaleSetPriority":"Spot"`), func(t *testing.T, m *managed) {
		m.Configure(func(s *emulator.Settings) { s.VCPUQuota = map[string]int{"cores": 0, "lowPriorityCores": 8} })
		m.want("work").Count = new(int64(5))
		fails(t, m.run(), api.OutcomeBlocked, "more vCPUs of lowPriorityCores")
		m.want("work").Count = new(int64(4))
		m.settles("PutPool work")
	})
}

func TestAFactThatCannotBeReadStopsNothing(t *testing.T) {
	t.Parallel()
	faults := []emulator.Fault{{Effect: emulator.Drop}}
	for _, status := range []int{http.StatusForbidden, http.StatusTooManyRequests, http.StatusInternalServerError} {
		faults = append(faults, emulator.Fault{Effect: emulator.Refuse, Status: status})
	}
	for _, body := range []string{"<html>", "{}", `{"value":7}`, `{"value":[null,{}]}`, `{"value":[{"id":"x","name":{"value":"cores"},"limit":-1,"currentValue":0,"actions":["none"]}]}`} {
		faults = append(faults, emulator.Fault{Effect: emulator.Garble, Message: body})
	}
	for _, fault := range faults {
		t.Run(fmt.Sprint(fault.Effect, fault.Status, fault.Message), func(t *testing.T) {
			withImport(t, threePools, func(_ *testing.T, m *managed) {
				for _, fault.Kind = range []emulator.Kind{
					emulator.ListUsages, emulator.ListSizes, emulator.ListSubnetUsages, emulator.ListLocks,
					emulator.ListPermissions,
				} {
					m.Inject(fault)
				}
				m.upgradeAll()
				m.spec.NodePools = append(m.spec.NodePools, api.NodePool{Name: "more", VMSize: "Standard_D4s_v5"})
				m.settles(slices.Insert(slices.Clone(wholeUpgrade), 1, "PutPool more")...)
			})
		})
	}
}

func TestTheChecksReadOnlyWhatTheStepsNeedAndShareIt(t *testing.T) {
	withImport(t, threePools, func(t *testing.T, m *managed) {
		reads := func() (counts []int) {
			for _, kind := range []emulator.Kind{
				emulator.ListUsages, emulator.ListSizes, emulator.ListSubnetUsages, emulator.ListLocks,
				emulator.ListPermissions,
			} {
				counts = append(counts, len(m.requests(kind)))
			}
			return counts
		}
		m.spec.Tags["team"], m.spec.KubernetesVersion, m.want("work").Count = "b", "1.33.5", new(int64(1))
		m.settles("PatchTags", "PutCluster", "PutPool work")
		m.annotations[api.AnnotationPreflight], m.want("work").Count = "off", new(int64(2))
		m.settles("PutPool work")
		equal(t, reads(), []int{0, 1, 0, 0, 0}) // The sizes tell how many vCPUs a scale-down frees.

		m.annotations[api.AnnotationPreflight], m.annotations[api.AnnotationApproval] = "on", "required"
		m.upgradeAll()
		for i := range 20 {
			m.client = must(m.clients.For(t.Context(), fmt.Sprint("ns:cc-", i), secretOf(m.Subscription)))
			fails(t, m.run(), api.OutcomeWaiting)
		}
		equal(t, reads(), []int{1, 1, 1, 1, 20})
	})
}

func TestAFactThatNeverArrivesStopsNothing(t *testing.T) {
	withImport(t, threePools, func(_ *testing.T, m *managed) {
		m.intercept = func(r *http.Request) (*http.Response, error) {
			if strings.HasSuffix(r.URL.Path, "/usages") {
				<-r.Context().Done()
				return nil, r.Context().Err()
			}
			return server.RoundTrip(r)
		}
		m.upgradeAll()
		m.settles(wholeUpgrade...)
	})
}
