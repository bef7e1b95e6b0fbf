# Comments on each pull request with the plan for clusters/. Save it as .github/workflows/aksflow-plan.yaml.
#
# The runner needs aksflow on its PATH, and a route to Rancher. The identity in Azure needs only the role Reader, and
# the account of the kubeconfig only aksflow-viewer.
name: aksflow plan
on:
  pull_request:
    paths: [clusters/**]
permissions:
  contents: read
  id-token: write # To log in to Azure without a secret.
  pull-requests: write
concurrency:
  group: aksflow-plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  plan:
    if: github.event.pull_request.head.repo.full_name == github.repository # A fork gets no secrets.
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: azure/login@v2
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - name: Plan
        env:
          VIEWER: ${{ secrets.AKSFLOW_VIEWER_KUBECONFIG }}
        run: |
          (umask 077 && printenv VIEWER > "$RUNNER_TEMP/kubeconfig")
          # With --prune, a cluster that has no file counts as deleted. Add -l if the folder has only some clusters.
          aksflow plan -f clusters/ --prune --kubeconfig "$RUNNER_TEMP/kubeconfig" --azure-login cli \
            --fail-on deletes,loosens -o markdown > "$RUNNER_TEMP/plan.md"
      - name: Comment
        if: ${{ !cancelled() }} # The plan that fails the check is the one that most needs reading.
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          test -s "$RUNNER_TEMP/plan.md" || echo "aksflow could not plan this. The job's log says why." > "$RUNNER_TEMP/plan.md"
          gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/plan.md"
