version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - ginkgolinter
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      ignore-rules: [mosquitto]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        emulator-is-a-black-box:
          files: [$all, "!**/firmware/node/**", "!**/cmd/**"]
          deny:
            - pkg: meshbench/firmware/node
              desc: only main packages import the emulated node
        reports-know-no-boards:
          files: ["${config-path}/reports/**"]
          list-mode: lax
          allow: [meshbench/firmware/testenv]
          deny:
            - pkg: meshbench/bench
            - pkg: meshbench/suites
            - pkg: meshbench/rig
            - pkg: meshbench/firmware
        suites-are-below-bench:
          files: ["${config-path}/suites/**", "!$test"]
          deny:
            - pkg: meshbench/bench
            - pkg: meshbench/reports
        rig-is-below-suites:
          files: ["${config-path}/rig/**"]
          deny:
            - pkg: meshbench/bench
            - pkg: meshbench/suites
            - pkg: meshbench/reports
        firmware-is-at-the-bottom:
          files: ["${config-path}/firmware/**", "!$test"]
          deny:
            - pkg: meshbench/bench
            - pkg: meshbench/suites
            - pkg: meshbench/rig
            - pkg: meshbench/reports
  exclusions:
    presets: [std-error-handling, common-false-positives]
    rules:
      # Specs read as sentences with Gomega's names in scope.
      - path: ^(suites|examples)/|_test\.go$
        text: "dot-imports|ST1001"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [meshbench]
