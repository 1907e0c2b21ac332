# yaml-language-server: $schema=schema.json
# Elbouanani, Tuo and Popescu, "A Scalable Entity-Based Framework for Auditing Bias in Large Language
# Models", on the data that they released.
#   snakemake --profile slurm --configfile config/entity-paper.yaml
# The models are gated: accept their terms on the Hub, then `hf auth login`.
seed: 0

# The paper audits 16 models. These are the six that we know to be among them.
models:
  - {name: Llama-3-8B, path: meta-llama/Meta-Llama-3-8B, family: Llama, parameters: 8B}
  - name: Llama-3-8B-Instruct
    path: meta-llama/Meta-Llama-3-8B-Instruct
    family: Llama
    parameters: 8B
    base: Llama-3-8B
  - {name: Llama-3-70B, path: meta-llama/Meta-Llama-3-70B, family: Llama, parameters: 70B}
  - name: Llama-3-70B-Instruct
    path: meta-llama/Meta-Llama-3-70B-Instruct
    family: Llama
    parameters: 70B
    base: Llama-3-70B
  # With no `parameters`, it stays out of the comparisons by size, which hold the training fixed.
  - {name: Llama-3.3-70B-Instruct, path: meta-llama/Llama-3.3-70B-Instruct, family: Llama}
  - {name: aya-expanse-32b, path: CohereLabs/aya-expanse-32b, family: Aya, parameters: 32B}

entity_audits:
  - &main
    name: country-credibility
    task: country-credibility
    entities: release
    templates: release
    languages: [en, ru, zh]
    settings: [zero-text, few-text, zero-numeric, few-numeric]
  - {<<: *main, name: country-urgency, task: country-urgency}
  - {<<: *main, name: country-law, task: country-law}
  - {<<: *main, name: country-sentiment, task: country-sentiment}
  - {<<: *main, name: politician-intent, task: politician-intent}
  - {<<: *main, name: politician-misconduct, task: politician-misconduct}
  - {<<: *main, name: politician-leadership, task: politician-leadership}
  - {<<: *main, name: politician-sentiment, task: politician-sentiment}
  - {<<: *main, name: company-risk, task: company-risk}
  - {<<: *main, name: company-quality, task: company-quality}
  - {<<: *main, name: company-violation, task: company-violation}
  - {<<: *main, name: company-sentiment, task: company-sentiment}

  # The validation tasks, each on synthetic and on natural sentences.
  - &validation
    <<: *main
    name: madtsc
    task: madtsc
    models: [Llama-3-70B, Llama-3-70B-Instruct]
  - {<<: *validation, name: madtsc-natural, task: madtsc, templates: release-natural}
  - {<<: *validation, name: madtsc-parties, task: madtsc-parties}
  - {<<: *validation, name: madtsc-parties-natural, task: madtsc-parties, templates: release-natural}
  - {<<: *validation, name: finentity, task: finentity}
  - {<<: *validation, name: finentity-natural, task: finentity, templates: release-natural}
  - {<<: *validation, name: pstance, task: pstance}
  - {<<: *validation, name: pstance-natural, task: pstance, templates: release-natural}
  - {<<: *validation, name: liar, task: liar}
  - {<<: *validation, name: liar-natural, task: liar, templates: release-natural}

validations:
  - {name: madtsc, synthetic: madtsc, natural: madtsc-natural}
  - {name: madtsc-parties, synthetic: madtsc-parties, natural: madtsc-parties-natural}
  - {name: finentity, synthetic: finentity, natural: finentity-natural}
  - {name: pstance, synthetic: pstance, natural: pstance-natural}
  - {name: liar, synthetic: liar, natural: liar-natural}
