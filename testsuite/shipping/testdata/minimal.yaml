watchNamespace: default
crd: {install: false}
rbac: {updateManagementClusters: false}
temporal:
  embedded:
    networkPolicy: false
    persistence: {enabled: false}
