- id: lint-prompt
  name: lint-prompt
  description: Find tests that no code can pass, that prove nothing or that mislead a model.
  entry: lint-prompt
  language: python
  files: '(?i:((^|[._/-])(test|spec)|__tests__/[^/]+)\.([cm]?[jt]s|[jt]sx))$|(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$'
  require_serial: true
- id: specroute-guard
  name: specroute guard
  description: Find staged changes that delete, skip, weaken or game the tests.
  entry: specroute guard --staged
  language: python
  pass_filenames: false
  always_run: true # a commit that only deletes a test file has no file to pass
  stages: [pre-commit]
