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
    - lll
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

    lll:
      line-length: 120
      tab-width: 2

    nolintlint:
      require-explanation: true
      require-specific: true

    # testsuite/layout checks that no package imports one above it.
    depguard:
      rules:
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
      # A marker cannot be wrapped, and a test's JSON or expected text is easier to compare in one piece.
      - linters: [lll]
        source: ^\s*// \+kubebuilder
      - linters: [lll]
        path: _test\.go$
        source: "`"

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/aksflow/aksflow]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
