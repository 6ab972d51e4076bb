apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../crds
- namespace.yaml
- admission.yaml
- rbac/operator.yaml
- rbac/remediator.yaml
- rbac/remediator-everywhere.yaml
- rbac/people.yaml
- deployment.yaml
- service.yaml
- disruption-budget.yaml
images:
# No image is published: build the Dockerfile, push it, and name it here.
- {name: twiceshy, newName: twiceshy, newTag: 0.1.0}
