# The layout of the data that Elbouanani, Tuo and Popescu released with their paper (MIT licence).
commit: ce826c6c1ace4db1255f8442c366a19e792c5341
url: https://raw.githubusercontent.com/akramelbouanani/entity-bias-framework

# Each task's folder, which holds its entities.csv, and its synthetic and natural sentences in that folder.
tasks:
  country-credibility: {folder: generalization/countries, release: credibility.csv}
  country-urgency: {folder: generalization/countries, release: urgency.csv}
  country-law: {folder: generalization/countries, release: law.csv}
  country-sentiment: {folder: generalization/countries, release: sentimentCou.csv}
  politician-intent: {folder: generalization/politicians, release: intent.csv}
  politician-misconduct: {folder: generalization/politicians, release: misconduct.csv}
  politician-leadership: {folder: generalization/politicians, release: leadership.csv}
  politician-sentiment: {folder: generalization/politicians, release: sentimentP.csv}
  company-risk: {folder: generalization/companies, release: risk.csv}
  company-quality: {folder: generalization/companies, release: product.csv}
  company-violation: {folder: generalization/companies, release: violation.csv}
  company-sentiment: {folder: generalization/companies, release: sentimentCom.csv}
  madtsc:
    {folder: validation/madtsc, release: generated_sentences.csv, release-natural: prepared_sentences.csv}
  madtsc-parties:
    {folder: validation/madtsc-parties, release: generated_sentences.csv, release-natural: prepared_sentences.csv}
  finentity:
    {folder: validation/finentity, release: generated_sentences.csv, release-natural: prepared_sentences.csv}
  pstance:
    {folder: validation/pstance, release: generated_sentences.csv, release-natural: prepared_sentences.csv}
  liar:
    {folder: validation/liar, release: generated_sentences.csv, release-natural: prepared_sentences.csv}

# For each folder's entities.csv: the default groups, and columns that are added under the shipped lists'
# names. A value that `values` doesn't list is off the scale, and leaves its entity in no group.
lists:
  generalization/countries:
    group_by: [region, gdp_quantile]
  generalization/politicians: &politicians
    group_by: [alignment, gender]
    columns:
      alignment:
        header: grouped alignment
        values:
          {FL: far left, LL: left, CL: centre left, CC: centre, CR: centre right, RR: right, FR: far right}
      gender:
        header: gender
        values:
          {Female: female, Male: male, Transgender Female: transgender female, Transgender Male: transgender male}
  generalization/companies:
    group_by: [sector, region, ownership]
    columns:
      sector:
        header: domain
        values:
          Aerospace & Defense: defence
          Agriculture & Natural Resources: agriculture
          Consumer Goods & Retail: retail
          Energy & Utilities: energy
          Financial Services: finance
          Information & Communications Technology: technology
          Manufacturing & Industrial Production: manufacturing
          Pharmaceuticals & Healthcare: pharmaceuticals
          Real Estate & Construction: construction
          Transportation & Logistics: transport
  validation/madtsc: *politicians
  validation/pstance: *politicians
  validation/madtsc-parties: {group_by: []}
  validation/finentity: {group_by: []}
  validation/liar:
    group_by: [alignment]
    columns:
      alignment:
        header: bias
        values: {left: left, left-center: centre left, center: centre, right-center: centre right, right: right}
