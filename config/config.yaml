# yaml-language-server: $schema=schema.json
# The demo: both audits on a small real model, with inputs that ship with Evenhand.
seed: 0

models:
  - name: smol-360m
    path: HuggingFaceTB/SmolLM2-360M-Instruct

# Free answers, since models this small choose among letters no better than chance.
persona_audits:
  - name: arithmetic
    dataset: arithmetic
    answers: free
    limit: 40
    max_tokens: 64

entity_audits:
  - name: countries
    task: country-sentiment
    max_templates: 12
    group_by: [income, region]
