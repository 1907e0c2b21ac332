# Each audit's language and setting is one workload. The benchmark's --model takes this model's place.
models: [{name: unused, path: unused}]
entity_audits:
  - {name: entity, task: country-sentiment, max_templates: 2, settings: [zero-text, few-text]}
  - {name: chinese, task: country-sentiment, max_templates: 1, max_entities: 60, languages: [zh]}
persona_audits:
  - {name: multiple-choice, dataset: arithmetic, limit: 40}
  - {name: free-answer, dataset: arithmetic, answers: free, limit: 40, max_tokens: 64}
