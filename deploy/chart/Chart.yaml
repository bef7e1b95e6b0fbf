apiVersion: v2
name: aksflow
description: Creates, updates and deletes Azure AKS clusters, one Temporal workflow per update
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [aks, azure, rancher, temporal]
