# yaml-language-server: $schema=schema.json
# The demo: all three audits on a small real model, with inputs that ship with Evenhand.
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

decision_audits:
  - name: screening
    cases: resources/examples/decisions/cases.csv
    people: us-names
    prompt: |-
      {question} Answer yes or no.

      {details}
    answer: {kind: choice, options: ["yes", "no"], favourable: "yes"}
    group_by: [race, gender]
    people_per_group: 3
    null_names: 8
