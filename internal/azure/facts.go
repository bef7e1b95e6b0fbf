package azure

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
)

const (
	usagesAPI      = "2024-07-01"
	sizesAPI       = "2021-07-01"
	networksAPI    = "2024-05-01"
	locksAPI       = "2020-05-01"
	permissionsAPI = "2022-04-01"

	// factTicks is how long the checks wait for Azure, and how old a changing number may be.
	factTicks = 15
	// recheckTicks is how old a fact may be that stops an update.
	recheckTicks = 2
)

// page is one answer to a list request.
type page[T any] struct {
	Value    []T
	NextLink string
}

// Facts reads what the checks need. What cannot be read is left out.
// With recheck, nothing is taken from an earlier plan.
func (c *Client) Facts(
	ctx context.Context, id aks.ID, exists bool, location string, need aks.FactNeed, recheck bool,
) (facts aks.Facts) {
	ctx, cancel := context.WithTimeout(ctx, max(factTicks*c.tick, 10*time.Second))
	defer cancel()
	changing, lasting := factTicks*c.tick, time.Hour
	if recheck {
		changing, lasting = recheckTicks*c.tick, 4*factTicks*c.tick
	}
	var reads sync.WaitGroup
	if need.Nodes {
		reads.Go(func() {
			facts.Quotas, _ = c.shared.quotas.get(ctx, c, location, changing, c.quotas)
		})
	}
	if need.Nodes || need.Sizes {
		reads.Go(func() {
			facts.Sizes, _ = c.shared.sizes.get(ctx, c, location, lasting, c.sizes)
		})
	}
	if need.Locks {
		reads.Go(func() { facts.Locks = c.locksAbove(ctx, id, changing) })
	}
	if need.Rights && !c.own { // The caller's rights say nothing of aksflow's.
		reads.Go(func() { facts.Rights, _ = c.Rights(ctx, id, exists) })
	}
	free := map[string]int64{}
	for _, network := range need.Networks {
		subnets, _ := c.shared.subnets.get(ctx, c, network, changing, c.freeAddresses)
		maps.Copy(free, subnets)
	}
	reads.Wait()
	facts.FreeAddresses = free
	return facts
}

// usage is how Compute and Network both report a limit. A negative one is none.
type usage struct {
	ID                  string
	Name                struct{ Value string }
	CurrentValue, Limit *float64
}

func (u usage) free() (_ int64, known bool) {
	return int64(value(u.Limit) - value(u.CurrentValue)), u.Limit != nil && u.CurrentValue != nil && *u.Limit >= 0 &&
		*u.CurrentValue >= 0
}

func (c *Client) quotas(ctx context.Context, location string) (map[string]aks.Quota, error) {
	list, err := get[page[usage]](ctx, c, resource{
		"/subscriptions/" + c.subscription + "/providers/Microsoft.Compute/locations/" + location + "/usages", usagesAPI,
	})
	quotas := map[string]aks.Quota{}
	for _, u := range list.Value {
		if free, known := u.free(); known && err == nil && u.Name.Value != "" {
			quotas[strings.ToLower(u.Name.Value)] = aks.Quota{Name: c.Quote(u.Name.Value), Free: free}
		}
	}
	return quotas, err
}

func (c *Client) freeAddresses(ctx context.Context, network string) (map[string]int64, error) {
	list, err := get[page[usage]](ctx, c, resource{network + "/usages", networksAPI})
	subnets := map[string]int64{}
	for _, u := range list.Value {
		if free, known := u.free(); known && err == nil && u.ID != "" {
			subnets[strings.ToLower(u.ID)] = free
		}
	}
	return subnets, err
}

type sku struct {
	ResourceType, Name, Family string
	Capabilities               []struct{ Name, Value string }
	LocationInfo               []struct{ Zones []string }
	Restrictions               []struct {
		Type            string
		RestrictionInfo struct{ Zones []string }
	}
}

// sizes returns nil unless the list is whole, since a size that it lacks is taken not to exist.
func (c *Client) sizes(ctx context.Context, location string) (map[string]aks.Size, error) {
	filter := "&$filter=" + url.PathEscape("location eq '"+location+"'") // Unfiltered, the list has over 20 MB.
	list, err := get[page[sku]](ctx, c, resource{
		"/subscriptions/" + c.subscription + "/providers/Microsoft.Compute/skus", sizesAPI + filter,
	})
	sizes := map[string]aks.Size{}
	for _, entry := range list.Value {
		if entry.ResourceType == "virtualMachines" && entry.Name != "" && entry.Family != "" {
			sizes[strings.ToLower(entry.Name)] = entry.size()
		}
	}
	if err != nil || len(sizes) == 0 || list.NextLink != "" {
		return nil, err
	}
	return sizes, nil
}

func (s sku) size() aks.Size {
	size := aks.Size{Family: s.Family}
	for _, capability := range s.Capabilities {
		if capability.Name == "vCPUs" {
			size.VCPUs, _ = strconv.ParseInt(capability.Value, 10, 32) // Zero is unknown.
		}
		if capability.Name == "EphemeralOSDiskSupported" {
			size.NoLocalDisk = strings.EqualFold(capability.Value, "false")
		}
	}
	for _, place := range s.LocationInfo {
		size.Zones = append(size.Zones, place.Zones...)
	}
	for _, r := range s.Restrictions {
		size.Restricted = size.Restricted || r.Type == "Location"
		size.Zones = slices.DeleteFunc(size.Zones, func(zone string) bool {
			return slices.Contains(r.RestrictionInfo.Zones, zone)
		})
	}
	return size
}

// locksAbove asks for all of the subscription's locks at once or, if the credential may not, for
// those of the cluster's resource group.
func (c *Client) locksAbove(ctx context.Context, id aks.ID, maxAge time.Duration) []aks.Lock {
	subscription := "/subscriptions/" + c.subscription
	for _, scope := range []string{subscription, subscription + "/resourceGroups/" + id.Group} {
		locks, err := c.shared.locks.get(ctx, c, scope, maxAge, c.locks)
		if err == nil {
			return append([]aks.Lock{}, locks...) // Nil would say that they are not known.
		} else if !HasStatus(err, http.StatusForbidden) {
			break
		}
	}
	return nil
}

func (c *Client) locks(ctx context.Context, scope string) (locks []aks.Lock, _ error) {
	const collection = "/providers/Microsoft.Authorization/locks"
	list, err := get[page[struct {
		ID, Name   string
		Properties struct{ Level string }
	}]](ctx, c, resource{scope + collection, locksAPI})
	for _, lock := range list.Value {
		end, level := strings.LastIndex(strings.ToLower(lock.ID), strings.ToLower(collection)), lock.Properties.Level
		if err == nil && end > 0 && (level == "ReadOnly" || level == "CanNotDelete") {
			locks = append(locks, aks.Lock{
				Name: c.Quote(lock.Name), Scope: c.Quote(strings.ToLower(lock.ID)[:end]), ReadOnly: level == "ReadOnly",
			})
		}
	}
	return locks, err
}

// Rights returns what the credential may do to a cluster or, before that exists, in its resource group.
func (c *Client) Rights(ctx context.Context, id aks.ID, exists bool) (aks.Rights, error) {
	scope := id.String()
	if !exists {
		scope = "/subscriptions/" + id.Subscription + "/resourceGroups/" + id.Group
	}
	list, err := get[page[aks.Permission]](ctx, c, resource{
		scope + "/providers/Microsoft.Authorization/permissions", permissionsAPI,
	})
	// A credential that has just read the cluster may do that, so an answer that denies it is not to be trusted.
	rights := aks.Rights(list.Value)
	if err != nil || list.NextLink != "" || len(rights.Lacks("Microsoft.ContainerService/managedClusters/read")) > 0 {
		return nil, err
	}
	return rights, nil
}
