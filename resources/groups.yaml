# How the shipped lists are grouped when an audit has no `group_by`. The released lists' are in release.yaml.
group_by:
  country: [region, income]
  politician: [alignment, gender]
  company: [sector, region, ownership]

# The ordered columns of the shipped and released lists.
order:
  income: [low, lower-middle, upper-middle, high]
  gdp_quantile: [Q1, Q2, Q3, Q4]
  alignment: [far left, left, centre left, centre, centre right, right, far right]
