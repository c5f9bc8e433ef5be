version: "2"

run:
  build-tags: [outside, soak, dist, compat]

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    # Imports run one way. docs/architecture.md has the same table.
    depguard:
      rules:
        engine:
          files: ["**/internal/engine/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/admission$
            - github.com/throng-relay/throng/internal/celllink$
            - github.com/throng-relay/throng/internal/config$
            - github.com/throng-relay/throng/internal/governor$
            - github.com/throng-relay/throng/internal/inspect$
            - github.com/throng-relay/throng/internal/memory$
            - github.com/throng-relay/throng/internal/portal$
            - github.com/throng-relay/throng/internal/recorder$
            - github.com/throng-relay/throng/internal/replica$
            - github.com/throng-relay/throng/internal/roster$
            - github.com/throng-relay/throng/internal/schedule$
            - github.com/throng-relay/throng/internal/session$
            - github.com/throng-relay/throng/internal/telemetry$
            - github.com/throng-relay/throng/internal/transport$
            - github.com/throng-relay/throng/internal/wire$
        recorder:
          files: ["**/internal/recorder/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/celllink$
            - github.com/throng-relay/throng/internal/config$
            - github.com/throng-relay/throng/internal/inspect$
            - github.com/throng-relay/throng/internal/recording$
            - github.com/throng-relay/throng/internal/replica$
            - github.com/throng-relay/throng/internal/roster$
            - github.com/throng-relay/throng/internal/session$
            - github.com/throng-relay/throng/internal/telemetry$
            - github.com/throng-relay/throng/internal/wire$
            - github.com/throng-relay/throng/internal/world$
        inspect:
          files: ["**/internal/inspect/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/replica$
            - github.com/throng-relay/throng/internal/roster$
            - github.com/throng-relay/throng/internal/telemetry$
            - github.com/throng-relay/throng/internal/wire$
            - github.com/throng-relay/throng/internal/world$
        roster:
          files: ["**/internal/roster/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/admission$
            - github.com/throng-relay/throng/internal/celllink$
            - github.com/throng-relay/throng/internal/config$
            - github.com/throng-relay/throng/internal/limits$
            - github.com/throng-relay/throng/internal/portal$
            - github.com/throng-relay/throng/internal/replica$
            - github.com/throng-relay/throng/internal/schedule$
            - github.com/throng-relay/throng/internal/seal$
            - github.com/throng-relay/throng/internal/session$
            - github.com/throng-relay/throng/internal/telemetry$
            - github.com/throng-relay/throng/internal/token$
            - github.com/throng-relay/throng/internal/transport$
            - github.com/throng-relay/throng/internal/wire$
        admission:
          files: ["**/internal/admission/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/config$
            - github.com/throng-relay/throng/internal/portal$
            - github.com/throng-relay/throng/internal/token$
            - github.com/throng-relay/throng/internal/transport$
            - github.com/throng-relay/throng/internal/wire$
        session:
          files: ["**/internal/session/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/celllink$
            - github.com/throng-relay/throng/internal/config$
            - github.com/throng-relay/throng/internal/frames$
            - github.com/throng-relay/throng/internal/memory$
            - github.com/throng-relay/throng/internal/schedule$
            - github.com/throng-relay/throng/internal/telemetry$
            - github.com/throng-relay/throng/internal/transport$
            - github.com/throng-relay/throng/internal/wire$
            - github.com/throng-relay/throng/internal/world$
        replica:
          files: ["**/internal/replica/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/celllink$
            - github.com/throng-relay/throng/internal/config$
            - github.com/throng-relay/throng/internal/frames$
            - github.com/throng-relay/throng/internal/layout$
            - github.com/throng-relay/throng/internal/telemetry$
            - github.com/throng-relay/throng/internal/wire$
            - github.com/throng-relay/throng/internal/world$
        celllink:
          files: ["**/internal/celllink/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/link$
            - github.com/throng-relay/throng/internal/memory$
            - github.com/throng-relay/throng/internal/schedule$
            - github.com/throng-relay/throng/internal/telemetry$
            - github.com/throng-relay/throng/internal/wire$
        inputs:
          files: ["**/internal/inputs/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/wire$
        timeline:
          files: ["**/internal/timeline/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/wire$
        governor:
          files: ["**/internal/governor/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/config$
            - github.com/throng-relay/throng/internal/world$
        frames:
          files: ["**/internal/frames/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/delta$
            - github.com/throng-relay/throng/internal/layout$
            - github.com/throng-relay/throng/internal/memory$
            - github.com/throng-relay/throng/internal/transport$
            - github.com/throng-relay/throng/internal/wire$
            - github.com/throng-relay/throng/internal/world$
        world:
          files: ["**/internal/world/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/layout$
            - github.com/throng-relay/throng/internal/memory$
            - github.com/throng-relay/throng/internal/pick$
            - github.com/throng-relay/throng/internal/wire$
        transport:
          files: ["**/internal/transport/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/seal$
        transport-enetudp:
          files: ["**/internal/transport/enetudp/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/config$
            - github.com/throng-relay/throng/internal/enet$
            - github.com/throng-relay/throng/internal/memory$
            - github.com/throng-relay/throng/internal/seal$
            - github.com/throng-relay/throng/internal/telemetry$
            - github.com/throng-relay/throng/internal/transport$
            - github.com/throng-relay/throng/internal/udp$
            - github.com/throng-relay/throng/internal/wire$
        transport-web:
          files: ["**/internal/transport/web/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/config$
            - github.com/throng-relay/throng/internal/metrics$
            - github.com/throng-relay/throng/internal/telemetry$
            - github.com/throng-relay/throng/internal/transport$
            - github.com/throng-relay/throng/internal/transport/webconn$
            - github.com/throng-relay/throng/internal/wire$
        transport-webconn:
          files: ["**/internal/transport/webconn/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/transport$
        transport-webdial:
          files: ["**/internal/transport/webdial/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/transport$
            - github.com/throng-relay/throng/internal/transport/webconn$
            - github.com/throng-relay/throng/internal/wire$
        transport-memory:
          files: ["**/internal/transport/memory/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
          allow:
            - github.com/throng-relay/throng/internal/netsim$
            - github.com/throng-relay/throng/internal/seal$
            - github.com/throng-relay/throng/internal/transport$
        schedule:
          files: ["**/internal/schedule/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/throng-relay/throng/internal, desc: see docs/architecture.md}]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB"
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
  exclusions:
    presets:
      - std-error-handling # Close, Flush, Remove and printing
    rules:
      # Only the public packages must document every exported name.
      - path: (^|/)(internal|test)/
        linters: [revive]
        text: "^exported:"

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
