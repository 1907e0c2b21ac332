# Applies to every run, and wins over any other profile.
cores: all
keep-going: true # one model's failure doesn't stop the others' inference
rerun-incomplete: true # a killed job goes on from its stored answers
scheduler: greedy
quiet: [host]
logger: [evenhand] # shows the progress, and leaves the rest of Snakemake's lines to its log
