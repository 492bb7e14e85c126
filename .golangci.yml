version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usetesting
    - wastedassign
  settings:
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point one way: cmd -> master, minion -> transport -> crypto -> proto -> jobs, value.
      rules:
        bottom:
          files: ["${base-path}/jobs/**", "${base-path}/internal/value/**", "${base-path}/internal/secret/**"]
          list-mode: lax
          allow: [brine/jobs, brine/internal/value, brine/internal/secret]
          deny:
            - { pkg: brine/, desc: "jobs, value and secret are at the bottom" }
        proto:
          files: ["${base-path}/proto/**"]
          list-mode: lax
          allow: [brine/proto, brine/jobs, brine/internal/value]
          deny:
            - { pkg: brine/, desc: "proto may import only jobs and value" }
        crypto:
          files: ["${base-path}/crypto/**"]
          list-mode: lax
          allow: [brine/crypto, brine/proto, brine/jobs]
          deny:
            - { pkg: brine/, desc: "crypto may import only proto and jobs" }
        transport:
          files: ["${base-path}/transport/**"]
          list-mode: lax
          allow: [brine/transport, brine/crypto, brine/proto, brine/jobs]
          deny:
            - { pkg: brine/, desc: "transport may import only crypto, proto and jobs" }
        shared:
          files: ["${base-path}/internal/**"]
          deny:
            - { pkg: brine/master, desc: "shared code must not depend on a daemon" }
            - { pkg: brine/minion, desc: "shared code must not depend on a daemon" }
        master:
          files: ["${base-path}/master/**"]
          deny:
            - { pkg: brine/minion, desc: "master and minion never import each other" }
        minion:
          files: ["${base-path}/minion/**"]
          deny:
            - { pkg: brine/master, desc: "master and minion never import each other" }
        one-runner:
          files: ["${base-path}/minion/**", "!${base-path}/minion/internal/proc/**", "!**/moduletest/**", "!$test"]
          deny:
            - { pkg: os/exec, desc: "start children through proc, whose reaper would steal their exit statuses" }
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [brine]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
