# Every prod cluster, present or future, has the Standard tier, an owner tag and deletion protection.
apiVersion: aksflow.io/v1alpha1
kind: Standard
metadata: {name: production, namespace: cattle-global-data}
spec:
  selector: {matchLabels: {env: prod}}
  require:
    settings: {cluster: {sku: {tier: Standard}}}
    tags: {owner: platform}
    policies: {deletion: protect}
  schedule: always
