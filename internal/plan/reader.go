package plan

import (
	"encoding/json"

	"github.com/aksflow/aksflow/internal/aks"
)

// Reader tells what costs further requests to Azure. A stage asks at the point where an edit
// needs the answer, so a plan that needs none reads nothing more. It may ask more than once.
type Reader interface {
	ReadRegion() aks.Region
	// ReadLogs returns nil if the rules cannot be read.
	ReadLogs() *aks.Logs
	// ReadMaintenance returns the properties of the cluster's maintenance configurations.
	ReadMaintenance() map[string]json.RawMessage
	// ReadEarlier returns the versions that Azure remembers of a pool.
	ReadEarlier(pool string) []aks.EarlierVersion
	// ReadLatestImage returns "" if Azure does not tell.
	ReadLatestImage(pool string) string
	ReadFacts(aks.FactNeed) aks.Facts
	// ReadWorkloads looks inside the cluster, for the budgets of those pools and, if asked, for deprecated APIs.
	ReadWorkloads(pools []string, deprecated bool) aks.Workloads
}

// Readings is a [Reader] whose answers are fixed. What it lacks is unknown.
type Readings struct {
	Region       aks.Region
	Logs         *aks.Logs
	Maintenance  map[string]json.RawMessage
	Earlier      map[string][]aks.EarlierVersion
	LatestImages map[string]string
	Facts        aks.Facts
	Workloads    aks.Workloads
}

// ReadRegion implements [Reader].
func (r Readings) ReadRegion() aks.Region { return r.Region }

// ReadLogs implements [Reader].
func (r Readings) ReadLogs() *aks.Logs { return r.Logs }

// ReadMaintenance implements [Reader].
func (r Readings) ReadMaintenance() map[string]json.RawMessage { return r.Maintenance }

// ReadEarlier implements [Reader].
func (r Readings) ReadEarlier(pool string) []aks.EarlierVersion { return r.Earlier[pool] }

// ReadLatestImage implements [Reader].
func (r Readings) ReadLatestImage(pool string) string { return r.LatestImages[pool] }

// ReadFacts implements [Reader].
func (r Readings) ReadFacts(aks.FactNeed) aks.Facts { return r.Facts }

// ReadWorkloads implements [Reader].
func (r Readings) ReadWorkloads([]string, bool) aks.Workloads { return r.Workloads }
