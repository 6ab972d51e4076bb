# Health checks for Argo CD. Merge them into its settings:
#   kubectl -n argocd patch configmap argocd-cm --patch-file manifests/optional/argocd-health.yaml
data:
  resource.customizations.health.twiceshy.io_Incident: |
    local status = obj.status or {}
    local health = {Resolved = "Healthy", Escalated = "Degraded", AwaitingApproval = "Suspended"}
    if status.observedGeneration ~= obj.metadata.generation or status.phase == nil then
      return {status = "Progressing", message = "twiceshy has not seen it yet"}
    end
    return {status = health[status.phase] or "Progressing", message = status.message}
  resource.customizations.health.twiceshy.io_Remediation: |
    local status = obj.status or {}
    local health = {
      Proposed = "Suspended", Executing = "Progressing", Verifying = "Progressing", Reverting = "Progressing",
      Verified = "Healthy", Rejected = "Healthy", Withdrawn = "Healthy",
    }
    if status.phase == nil then
      return {status = "Progressing", message = "twiceshy has not seen it yet"}
    end
    -- A file that Git still holds after its Remediation is gone does nothing, and is no fault.
    if status.reason == "NotProposed" then
      return {status = "Healthy", message = status.message}
    end
    return {status = health[status.phase] or "Degraded", message = status.message}
  resource.customizations.health.twiceshy.io_RemediationPolicy: |
    local status = obj.status or {}
    if status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(status.conditions or {}) do
        if condition.type == "Ready" then
          return {status = condition.status == "True" and "Healthy" or "Degraded", message = condition.message}
        end
      end
    end
    return {status = "Progressing", message = "twiceshy has not seen it yet"}
