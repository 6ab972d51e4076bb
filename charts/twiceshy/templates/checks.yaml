{{- /* What the schema cannot say. */}}
{{- $served := .Values.namespaces }}
{{- if and (not .Values.clusterResources.own) (or (not $served) .Values.remediate.everywhere .Values.argocd.hold) }}
{{- fail "without clusterResources.own, name the namespaces to serve, and leave remediate.everywhere and argocd.hold off" }}
{{- end }}
{{- range append .Values.remediate.namespaces .Values.alerts.namespace | compact }}
{{- if and $served (not (has . $served)) }}
{{- fail (printf "%s is not among the namespaces to serve; add it to `namespaces`" .) }}
{{- end }}
{{- end }}
{{- if and $served .Values.remediate.everywhere }}
{{- fail "remediate.everywhere would grant more than `namespaces` needs; use remediate.namespaces" }}
{{- end }}
{{- if and .Values.approverStamp (not .Values.clusterResources.shared) }}
{{- fail "approverStamp belongs to the release that has clusterResources.shared" }}
{{- end }}
{{- with .Values.surroundings }}
{{- if and (not .read) (or .write .secrets .kinds) }}
{{- fail "the other settings under surroundings need surroundings.read" }}
{{- end }}
{{- if has "secrets" .kinds }}
{{- fail "use surroundings.secrets in place of listing secrets under surroundings.kinds" }}
{{- end }}
{{- end }}
