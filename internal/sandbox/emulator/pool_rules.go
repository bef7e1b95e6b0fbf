package emulator

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxPools           = 100
	maxPoolNodes       = 1000
	maxClusterNodes    = 5000
	maxWindowsPoolName = 6
	minMaxPods         = 10
	maxMaxPods         = 250
	minSystemPods      = 30
)

var (
	poolName     = regexp.MustCompile(`^[a-z][a-z0-9]{0,11}$`)
	taintPattern = regexp.MustCompile(`^([^=:\s]+)(?:=[^=:\s]*)?:(NoSchedule|PreferNoSchedule|NoExecute)$`)

	fixedPoolPaths = []string{
		"vmSize", "maxPods", "osDiskType", "osDiskSizeGB", "osType", "scaleSetPriority", "spotMaxPrice", "vnetSubnetID",
		"availabilityZones", "enableEncryptionAtHost", "enableUltraSSD", "enableNodePublicIP", "kubeletConfig",
		"linuxOSConfig", "messageOfTheDay", "networkProfile.nodePublicIPTags",
	}
)

// checkPool judges a pool's settings, but not its version. Old is nil for a new pool.
func (c *call) checkPool(cl *clusterSpec, old *pool, next poolDraft) *refusal {
	var refused *refusal
	var oldLabels map[string]string
	if old == nil {
		refused = cmp.Or(checkNewPool(cl, next), c.sub.checkPlacement(cl.Location, &next.spec), checkHardware(next))
	} else {
		oldLabels = old.spec.NodeLabels
		if path := firstChange(old.properties, next.properties, fixedPoolPaths...); path != "" {
			refused = changeNotAllowed("agentPoolProfile." + path)
		} else if old.spec.isStopped() && next.spec.isStopped() && c.sub.settings.RefuseStoppedPoolEdits &&
			old.editedBy(next) {
			refused = badRequest("OperationNotAllowed",
				"Agent pool %s cannot be updated when it is not in the Running power state.", old.name)
		}
	}
	spec := &next.spec
	return cmp.Or(refused, c.checkNodeGroupLock(cl, old, next), c.checkNodeImage(old, next), checkMode(spec),
		checkCounts(spec), checkUpgradeSettings(spec),
		checkSpot(spec),
		checkTaints(spec), checkLabels(oldLabels, spec), checkTagLimits(spec.Tags))
}

func checkNewPool(cl *clusterSpec, next poolDraft) *refusal {
	spec := &next.spec
	switch {
	case !poolName.MatchString(next.name) || next.name == "aksmanagedap":
		return invalidParameter("Invalid agent pool name '%s'. It must start with a lower-case letter, "+
			"have at most 12 lower-case letters or digits, and not be reserved.", next.name)
	case spec.isWindows() && len(next.name) > maxWindowsPoolName:
		return badRequest("WindowsAgentPoolNameTooLong", "Windows agent pool name can not be longer than %d characters.",
			maxWindowsPoolName)
	case spec.isWindows() && cl.Properties.WindowsProfile == nil:
		return badRequest("WindowsProfileMissing",
			"A Windows agent pool needs a cluster that was created with a windowsProfile.")
	case spec.isWindows() && !strings.EqualFold(cl.Properties.NetworkProfile.NetworkPlugin, "azure"):
		return badRequest("AzureCNIOnlyForWindows", "A Windows agent pool needs the network plugin azure.")
	case spec.MaxPods < minMaxPods:
		return badRequest("InsufficientMaxPods",
			"The AgentPoolProfile '%s' has an invalid maxPods of %d. It must be at least %d.",
			next.name, spec.MaxPods, minMaxPods)
	case spec.MaxPods > maxMaxPods:
		return invalidParameter("The AgentPoolProfile '%s' has an invalid maxPods of %d. It must be at most %d.",
			next.name, spec.MaxPods, maxMaxPods)
	case spec.EnableAutoScaling && !next.namesCount:
		return invalidParameter("Required parameter agentPoolProfile.count is missing (null).")
	}
	return nil
}

func (sub *Subscription) checkPlacement(location string, spec *poolSpec) *refusal {
	if !sub.mayUse(spec.VMSize) || spec.VMSize != "" && sizeOf(spec.VMSize).name == "" {
		return badRequest("VMSizeNotSupported",
			"Virtual Machine size: '%s' is not supported for subscription %s in location '%s'.",
			spec.VMSize, sub.ID, location)
	}
	region, _ := findRegion(location)
	for _, zone := range spec.AvailabilityZones {
		if !slices.Contains(region.zones, zone) {
			return badRequest("AvailabilityZoneNotSupported",
				"The availability zone '%s' is not supported in location '%s'. The supported zones are '%s'.",
				zone, location, strings.Join(region.zones, ","))
		}
	}
	return nil
}

func checkMode(spec *poolSpec) *refusal {
	switch {
	case spec.Mode == userMode, spec.Mode == "Gateway":
	case spec.Mode != systemMode:
		return invalidParameter(
			"The value of parameter agentPoolProfile.mode is invalid: '%s' is not System, User or Gateway.", spec.Mode)
	case spec.isWindows():
		return invalidParameter("A system pool must run Linux.")
	case spec.isSpot():
		return invalidParameter("A Spot pool cannot be a system pool.")
	case spec.isStopped():
		return badRequest("OperationNotAllowed", "A system pool cannot be stopped.")
	case strings.HasPrefix(strings.ToLower(spec.VMSize), "standard_b"):
		return invalidParameter("A system pool cannot use the B-series size %s.", spec.VMSize)
	}
	return nil
}

// checkCounts lets the count of an autoscaled pool lie outside its limits, as Azure does.
func checkCounts(spec *poolSpec) *refusal {
	if spec.hasScaleProfiles() {
		return nil
	}
	least := 0
	if spec.Mode == systemMode {
		least = 1
	}
	outOfRange := func(property string, value int) *refusal {
		if value >= least && value <= maxPoolNodes {
			return nil
		}
		return invalidParameter("The value of parameter agentPoolProfile.%s is invalid. "+
			"Error details: agentPoolProfile.%[1]s was %d. It must be greater or equal to minCount:%d and less than or "+
			"equal to maxCount:%d.",
			property, value, least, maxPoolNodes)
	}
	most := spec.Count
	refused := outOfRange("count", spec.Count)
	switch {
	case !spec.EnableAutoScaling && (spec.MinCount != nil || spec.MaxCount != nil):
		return invalidParameter("minCount and maxCount must be null when enableAutoScaling is false.")
	case !spec.EnableAutoScaling:
	case spec.MinCount == nil || spec.MaxCount == nil:
		return invalidParameter("minCount and maxCount are required when enableAutoScaling is true.")
	case *spec.MinCount > *spec.MaxCount:
		return invalidParameter("minCount %d is greater than maxCount %d.", *spec.MinCount, *spec.MaxCount)
	default:
		most = max(most, *spec.MaxCount)
		refused = cmp.Or(refused, outOfRange("minCount", *spec.MinCount), outOfRange("maxCount", *spec.MaxCount))
	}
	if refused == nil && spec.Mode == systemMode && most*spec.MaxPods < minSystemPods {
		return badRequest("InsufficientMaxPods",
			"A system pool must have room for %d pods, but maxPods times its nodes is %d.", minSystemPods, most*spec.MaxPods)
	}
	return refused
}

// surge returns how many extra nodes an upgrade of the pool takes.
func (s *poolSpec) surge() (nodes int, valid bool) {
	if s.UpgradeSettings.MaxSurge == "" {
		return 0, true
	}
	digits, isPercent := strings.CutSuffix(s.UpgradeSettings.MaxSurge, "%")
	n, err := strconv.Atoi(digits)
	if err != nil || n < 0 || isPercent && n > 100 {
		return 0, false
	}
	if isPercent {
		return (s.Count*n + 99) / 100, true
	}
	return n, true
}

func checkUpgradeSettings(spec *poolSpec) *refusal {
	surge, valid := spec.surge()
	drain := spec.UpgradeSettings.DrainTimeoutInMinutes
	switch {
	case !valid:
		return invalidParameter(
			"The value of parameter maxSurge is invalid: '%s' is neither a whole number nor a percentage.",
			spec.UpgradeSettings.MaxSurge)
	case surge > maxPoolNodes-spec.Count:
		return invalidParameter("The count %d and a maxSurge of %s come to more than %d nodes.",
			spec.Count, spec.UpgradeSettings.MaxSurge, maxPoolNodes)
	case drain != nil && (*drain < 5 || *drain > 24*60):
		return invalidParameter("drainTimeoutInMinutes must be between 5 minutes and 24 hours.")
	}
	return nil
}

func checkSpot(spec *poolSpec) *refusal {
	if !spec.isSpot() {
		return nil
	}
	if spec.UpgradeSettings.MaxSurge != "" {
		return invalidParameter("A Spot pool cannot have a maxSurge.")
	}
	if price := spec.SpotMaxPrice; price != nil && *price != -1 && (*price <= 0 || math.Round(*price*1e5)/1e5 != *price) {
		return invalidParameter("spotMaxPrice must be -1, or positive with at most five decimals.")
	}
	return nil
}

func checkTaints(spec *poolSpec) *refusal {
	for _, taint := range spec.NodeTaints {
		parts := taintPattern.FindStringSubmatch(taint)
		if parts == nil {
			return invalidParameter("The taint '%s' is not of the form key=value:Effect.", taint)
		}
		if key, effect := parts[1], parts[2]; spec.Mode == systemMode && key != "CriticalAddonsOnly" &&
			effect != "PreferNoSchedule" {
			return badRequest("SystemPoolHasRestrictedTaint", "Placing custom taints on system pool is not supported "+
				"(except 'CriticalAddonsOnly' taint or taint effect is 'PreferNoSchedule'). Taint: %s.", taint)
		}
	}
	return nil
}

// checkLabels lets a request carry back the reserved labels that AKS set itself.
func checkLabels(old map[string]string, spec *poolSpec) *refusal {
	for _, key := range slices.Sorted(maps.Keys(spec.NodeLabels)) {
		_, had := old[key]
		reserved := strings.HasPrefix(key, "kubernetes.azure.com/") || strings.HasPrefix(key, "kubernetes.io/")
		if reserved && !had && (key != spotLabel || !spec.isSpot()) {
			return invalidParameter("The node label key '%s' has a reserved prefix.", key)
		}
	}
	return nil
}

// checkPoolSet judges a cluster's pools together, with some drafts applied.
func checkPoolSet(pools []*pool, drafts []poolDraft) *refusal {
	specs := map[string]*poolSpec{}
	for _, p := range pools {
		if !p.condemned {
			specs[strings.ToLower(p.name)] = &p.spec
		}
	}
	for _, draft := range drafts {
		specs[strings.ToLower(draft.name)] = &draft.spec
	}
	var nodes int
	var hasSystem bool
	for _, spec := range specs {
		nodes += spec.Count
		hasSystem = hasSystem || spec.Mode == systemMode
	}
	switch {
	// A cluster from before API version 2020-03-01 has only User pools, so the rule is about losing the last System pool.
	case !hasSystem && slices.ContainsFunc(pools, func(p *pool) bool { return p.spec.Mode == systemMode }):
		return noSystemPool()
	case len(specs) > maxPools:
		return badRequest("MaxAgentPoolCountReached", "A cluster can have at most %d agent pools.", maxPools)
	case nodes > maxClusterNodes:
		return invalidParameter("A cluster can have at most %d nodes.", maxClusterNodes)
	}
	return nil
}

func noSystemPool() *refusal {
	return badRequest("OperationNotAllowed", "There has to be at least one system agent pool.")
}
