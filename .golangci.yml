version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, revive, testifylint, unconvert]
  settings:
    gocritic:
      disabled-checks: [dupSubExpr, underef] # they fire on the code that cgo generates
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    generated: strict # the default would skip every file that imports "C"
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
