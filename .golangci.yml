version: "2"

run:
  timeout: 15m

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - forbidigo
    - gocritic
    - govet
    - importas
    - ineffassign
    - misspell # No locale, so British and American spellings both pass.
    - modernize
    - noctx
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unparam
    - unused
    - usestdlibvars
    - usetesting

  settings:
    errcheck:
      exclude-functions:
        # Nothing can be done about a terminal that takes no more text.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln

    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.Sleep$
          msg: Wait for a condition, or on a timer beside a context.
        - pattern: DefaultAzureCredential
          msg: Choose the identity explicitly. This one probes metadata addresses.

    govet:
      enable: [nilness, unusedwrite]

    importas:
      no-unaliased: true
      alias:
        # We have packages named worker and testsuite too.
        - {pkg: go.temporal.io/sdk/worker, alias: sdkworker}
        - {pkg: go.temporal.io/sdk/testsuite, alias: sdktestsuite}
        - {pkg: k8s.io/api/core/v1, alias: corev1}
        - {pkg: k8s.io/apimachinery/pkg/api/errors, alias: apierrors}
        - {pkg: k8s.io/apimachinery/pkg/apis/meta/v1, alias: metav1}

    nolintlint:
      require-explanation: true
      require-specific: true

    # Which of our packages each folder may import, tests aside. cmd, docs and testsuite may import any.
    depguard:
      rules:
        api:
          list-mode: lax
          files:
            - "${base-path}/api/*.go"
            - "${base-path}/internal/devserver/**"
            - "${base-path}/internal/disruption/**"
            - "${base-path}/internal/pollers/**"
            - "${base-path}/internal/text/**"
            - "!$test"
          deny: &ours
            - pkg: github.com/aksflow/aksflow/
              desc: the layout in .golangci.yml does not let this folder import it
        metrics:
          list-mode: lax
          files: ["${base-path}/internal/metrics/**", "${base-path}/api/v1alpha1/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
        policy:
          list-mode: lax
          files: ["${base-path}/internal/policy/**", "${base-path}/internal/settings/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/settings
            - github.com/aksflow/aksflow/internal/text
        rollout:
          list-mode: lax
          files: ["${base-path}/internal/rollout/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/text
        driver:
          list-mode: lax
          files: ["${base-path}/internal/rollout/driver/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/fleet
            - github.com/aksflow/aksflow/internal/notify
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/rollout
            - github.com/aksflow/aksflow/internal/text
        record:
          list-mode: lax
          files: ["${base-path}/internal/record/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/policy
            - github.com/aksflow/aksflow/internal/text
        search:
          list-mode: lax
          files: ["${base-path}/internal/search/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/internal/text
            - github.com/aksflow/aksflow/workflows
        plan:
          list-mode: lax
          files: ["${base-path}/internal/plan/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/policy
            - github.com/aksflow/aksflow/internal/record
            - github.com/aksflow/aksflow/internal/settings
            - github.com/aksflow/aksflow/internal/text
        azure:
          list-mode: lax
          files: ["${base-path}/internal/azure/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/metrics
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/settings
            - github.com/aksflow/aksflow/internal/text
        rancher:
          list-mode: lax
          files: ["${base-path}/internal/rancher/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/text
        configs:
          list-mode: lax
          files: ["${base-path}/internal/configs/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/policy
            - github.com/aksflow/aksflow/internal/rancher
            - github.com/aksflow/aksflow/internal/record
            - github.com/aksflow/aksflow/internal/text
        course:
          list-mode: lax
          files: ["${base-path}/internal/course/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/policy
            - github.com/aksflow/aksflow/internal/record
            - github.com/aksflow/aksflow/internal/text
        steps:
          list-mode: lax
          files: ["${base-path}/internal/steps/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/azure
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/record
        inputs:
          list-mode: lax
          files: ["${base-path}/internal/inputs/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/azure
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/disruption
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/policy
            - github.com/aksflow/aksflow/internal/rancher
            - github.com/aksflow/aksflow/internal/record
        activities:
          list-mode: lax
          files: ["${base-path}/activities/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/course
            - github.com/aksflow/aksflow/internal/inputs
            - github.com/aksflow/aksflow/internal/metrics
            - github.com/aksflow/aksflow/internal/notify
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/policy
            - github.com/aksflow/aksflow/internal/rancher
            - github.com/aksflow/aksflow/internal/record
            - github.com/aksflow/aksflow/internal/rollout
            - github.com/aksflow/aksflow/internal/steps
            - github.com/aksflow/aksflow/internal/text
        workflows:
          list-mode: lax
          files: ["${base-path}/workflows/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/activities
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/course
            - github.com/aksflow/aksflow/internal/notify
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/rollout
            - github.com/aksflow/aksflow/internal/text
        worker:
          list-mode: lax
          files: ["${base-path}/worker/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/activities
            - github.com/aksflow/aksflow/internal/fleet
            - github.com/aksflow/aksflow/internal/inputs
            - github.com/aksflow/aksflow/internal/notify
            - github.com/aksflow/aksflow/internal/pollers
            - github.com/aksflow/aksflow/internal/rollout
            - github.com/aksflow/aksflow/workflows
        starter:
          list-mode: lax
          files: ["${base-path}/starter/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/metrics
            - github.com/aksflow/aksflow/internal/notify
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/policy
            - github.com/aksflow/aksflow/internal/rancher
            - github.com/aksflow/aksflow/internal/record
            - github.com/aksflow/aksflow/internal/rollout
            - github.com/aksflow/aksflow/internal/search
            - github.com/aksflow/aksflow/internal/text
            - github.com/aksflow/aksflow/workflows
        operator:
          list-mode: lax
          files: ["${base-path}/internal/operator/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/devserver
            - github.com/aksflow/aksflow/internal/inputs
            - github.com/aksflow/aksflow/internal/metrics
            - github.com/aksflow/aksflow/internal/notify
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/record
            - github.com/aksflow/aksflow/starter
            - github.com/aksflow/aksflow/worker
        fleet:
          list-mode: lax
          files: ["${base-path}/internal/fleet/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/azure
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/inputs
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/policy
            - github.com/aksflow/aksflow/internal/rancher
            - github.com/aksflow/aksflow/internal/record
            - github.com/aksflow/aksflow/internal/rollout
            - github.com/aksflow/aksflow/internal/settings
            - github.com/aksflow/aksflow/internal/specfile
            - github.com/aksflow/aksflow/internal/text
            - github.com/aksflow/aksflow/workflows
        doctor:
          list-mode: lax
          files: ["${base-path}/internal/doctor/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/azure
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/fleet
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/pollers
            - github.com/aksflow/aksflow/internal/rancher
            - github.com/aksflow/aksflow/internal/search
            - github.com/aksflow/aksflow/internal/text
            - github.com/aksflow/aksflow/workflows
        notify:
          list-mode: lax
          files: ["${base-path}/internal/notify/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/metrics
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/record
            - github.com/aksflow/aksflow/internal/specfile
            - github.com/aksflow/aksflow/internal/text
        web:
          list-mode: lax
          files: ["${base-path}/internal/web/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/fleet
            - github.com/aksflow/aksflow/internal/operator
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/policy
            - github.com/aksflow/aksflow/internal/rollout
            - github.com/aksflow/aksflow/internal/text
        cli:
          list-mode: lax
          files: ["${base-path}/internal/cli/**", "!$test"]
          deny: *ours
          allow:
            - github.com/aksflow/aksflow/api
            - github.com/aksflow/aksflow/internal/azure
            - github.com/aksflow/aksflow/internal/configs
            - github.com/aksflow/aksflow/internal/demo
            - github.com/aksflow/aksflow/internal/doctor
            - github.com/aksflow/aksflow/internal/fleet
            - github.com/aksflow/aksflow/internal/inputs
            - github.com/aksflow/aksflow/internal/operator
            - github.com/aksflow/aksflow/internal/plan
            - github.com/aksflow/aksflow/internal/policy
            - github.com/aksflow/aksflow/internal/rollout
            - github.com/aksflow/aksflow/internal/settings
            - github.com/aksflow/aksflow/internal/specfile
            - github.com/aksflow/aksflow/internal/text
            - github.com/aksflow/aksflow/internal/web
            - github.com/aksflow/aksflow/worker
            - github.com/aksflow/aksflow/workflows
        sandbox:
          list-mode: lax
          files:
            - "${base-path}/internal/sandbox/**"
            - "!$test"
          deny:
            - pkg: github.com/aksflow/aksflow/internal/azure
              desc: the sandbox must not share the code that it judges
            - pkg: github.com/aksflow/aksflow/internal/plan
              desc: the sandbox must not share the code that it judges
            - pkg: github.com/aksflow/aksflow/internal/rancher
              desc: the sandbox must not share the code that it judges
            - pkg: github.com/aksflow/aksflow/internal/record
              desc: the sandbox must not share the code that it judges
            - pkg: github.com/aksflow/aksflow/internal/steps
              desc: the sandbox must not share the code that it judges
        azure-sdk:
          list-mode: lax
          files:
            - "!${base-path}/internal/azure/**"
            - "!${base-path}/testsuite/azuretrial/**"
            - "!$test"
          deny:
            - pkg: github.com/Azure/
              desc: only internal/azure uses the Azure SDK

  exclusions:
    rules:
      # A deferred Close follows a read. Code that writes checks its Close.
      - linters: [errcheck]
        source: ^\s*defer .*\.Close\(\)

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/aksflow/aksflow]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
