# Shows a held update as Suspended in Argo CD, and a failed one as Degraded:
#   kubectl patch configmap argocd-cm -n argocd --patch-file examples/argocd-health.yaml
data:
  resource.customizations.useOpenLibs.management.cattle.io_Cluster: "true" # For string.find.
  # For configs that Rancher does not own, with aksflow's CRD.
  resource.customizations.health.aks.cattle.io_AKSClusterConfig: |
    local status = obj.status or {}
    if status.observedGeneration == obj.metadata.generation then
      for _, c in ipairs(status.conditions or {}) do
        if c.status == "True" and c.type == "Stalled" then
          return {status = "Degraded", message = c.message}
        elseif c.status == "True" and c.type == "Ready" then
          return {status = "Healthy"}
        elseif c.status == "True" and c.reason == "Waiting" then
          return {status = "Suspended", message = c.message}
        end
      end
    end
    return {status = "Progressing", message = status.message}
  # For Rancher's clusters. Their conditions tell a held update from a running one only by its message.
  resource.customizations.health.management.cattle.io_Cluster: |
    local health = {status = "Progressing"}
    for _, c in ipairs((obj.status or {}).conditions or {}) do
      local message = c.message or ""
      if c.status == "False" and (c.type == "Updated" or c.type == "Provisioned") then
        return {status = "Degraded", message = message}
      elseif c.status == "Unknown" and (c.type == "Updating" or c.type == "NodesCreated") then
        health = {status = "Progressing", message = message}
        for _, words in ipairs({"aksflow approve", "aksflow resume", "must approve", "window opens", "is a freeze"}) do
          if message:find(words, 1, true) then
            health.status = "Suspended"
          end
        end
      elseif c.status == "True" and c.type == "Ready" and health.message == nil then
        health.status = "Healthy"
      end
    end
    return health
