- id: lint-prompt
  name: lint-prompt
  description: Find tests that no code can pass, that prove nothing or that mislead a model.
  entry: lint-prompt
  language: python
  files: '(?i:((^|[._/-])(test|spec)|__tests__/[^/]+)\.([cm]?[jt]s|[jt]sx))$|(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$'
  require_serial: true
