apiVersion: v2
name: twiceshy
description: A Kubernetes operator that fixes incidents and does not suggest a fix that already failed
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
