# What Rancher would pass to aks-operator's chart.
global:
  cattle:
    systemDefaultRegistry: mirror.example/
    imagePullSecrets: [by-name, {name: by-reference}]
    clusterId: local
httpProxy: http://proxy.example:3128
httpsProxy: http://proxy.example:3128
noProxy: internal.example
additionalTrustedCAs: true
nodeSelector: {pool: system}
tolerations: [{key: dedicated, operator: Exists}]
priorityClassName: system-cluster-critical
