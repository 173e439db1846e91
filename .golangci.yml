version: "2"

run:
  tests: true
  build-tags: [benchmark]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - funlen
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    funlen:
      lines: 70
      statements: 50
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
    testifylint:
      disable:
        - require-error # a test may go on after a wrong error
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    rules:
      - path: _test\.go$
        linters: [funlen] # tables are long

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/readywatch/pulumi-kubernetes
  exclusions:
    generated: strict

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
