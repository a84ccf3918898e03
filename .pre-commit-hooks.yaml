- id: lint-prompt
  name: lint-prompt
  description: Find what makes a JavaScript test file a bad prompt.
  entry: lint-prompt
  language: python
  files: '(?i)((^|[._/-])(test|spec)|__tests__/[^/]+)\.([cm]?[jt]s|[jt]sx)$'
  require_serial: true
