version: "2"

run:
  timeout: 10m

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - unconvert
    - usestdlibvars
    - usetesting

  exclusions:
    presets:
      - std-error-handling # Close, Remove and printing

  settings:
    gocritic:
      disabled-checks: [ifElseChain, appendAssign, mapKey]
    staticcheck:
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF1001] # the default, less De Morgan
    nolintlint:
      require-explanation: true
      require-specific: true
