# Every cluster runs the newest patch and node image: dev on Tuesdays, and prod a day later.
apiVersion: aksflow.io/v1alpha1
kind: Standard
metadata: {name: patched, namespace: cattle-global-data}
spec:
  require:
    kubernetesVersion: patch
    nodeImage: latest
  stages:
    - {name: dev, selector: {matchLabels: {env: dev}}, soak: 24h}
    - {name: prod, maxParallel: 2} # Without a selector, it has every other cluster.
  schedule: Tue 06:00-18:00 Europe/Berlin
