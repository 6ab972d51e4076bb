"""Sources of one workload, and what the real kustomize and Helm make of them."""

import subprocess

import yaml
from tools.programs import helm, kubectl

DEPLOYMENT = """\
# The shop's front end.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {app: web}
spec:
  replicas: 1  # more at Christmas
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: app
          image: web:1  # set by the pipeline
          command: [sleep, "3600"]
          envFrom:
            - configMapRef: {name: web}
          env:
            # Cents, not euros.
            - name: UNIT
              value: cent
            - name: RETRIES
              value: "3"
          resources:
            limits:
              memory: 0.5Gi
"""
CONFIG_MAP = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  POOL: "40"  # measured in May
  MODE: 'fast'
  app.yaml: |
    cache:
      size: 100

    # Keep this.
    flag: false
"""
GENERATOR = """\
resources:
- web.yaml
configMapGenerator:
- name: web
  literals:
  - POOL=40  # measured in May
  - MODE="fast"
"""
VALUES = """\
replicaCount: 1
image:
  repository: web
  tag: "1"  # set by the pipeline
podAnnotations: {}
config:
  POOL: 40
resources:
  limits: {memory: 512Mi}
"""
CHART = {
    "Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "templates/config.yaml": """\
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
{{- range $key, $value := .Values.config }}
  {{ $key }}: {{ quote $value }}
{{- end }}
""",
    "templates/web.yaml": """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web}}
spec:
  replicas: {{ .Values.replicaCount }}
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web, app.kubernetes.io/version: {{ quote .Values.image.tag }}}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      containers:
      - name: app
        image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
        command: [sleep, "3600"]
        envFrom: [{configMapRef: {name: web}}]
        resources: {{ toJson .Values.resources }}
""",
    "values.yaml": VALUES,
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def rendered(folder):
    if (folder / "Chart.yaml").exists():
        argv = [helm(), "template", "web", folder, *(f"--values={each}" for each in folder.glob("values-prod.yaml"))]
    elif (folder / "kustomization.yaml").exists():
        argv = [kubectl(), "kustomize", folder]
    else:
        return [each for file in sorted(folder.iterdir()) for each in yaml.safe_load_all(file.read_bytes())]
    return list(filter(None, yaml.safe_load_all(subprocess.check_output(argv, timeout=60))))
