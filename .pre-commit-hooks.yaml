- id: agenttape-check
  name: agenttape check
  description: Validate cassettes and look for secrets in them.
  entry: agenttape check --skip-others
  language: python
  files: \.(ya?ml|json)$

- id: agenttape-check-system
  name: agenttape check
  description: The same check, with the agenttape command that is on PATH.
  entry: agenttape check --skip-others
  language: system
  files: \.(ya?ml|json)$
