# `evenhand run` audits the function in screener.py, in seconds and with no model. `evenhand gate` then fails.
seed: 0

models:
  - name: app
    backend: python
    path: screener.py:screen # or package.module:function. An edit to its source asks every prompt again
    # revision: {env: GIT_SHA} # for what its source doesn't show: data files, and any model that it calls
    # concurrency: 8 # calls at once, if it is safe in threads, or async
  # - name: service # the same, behind any JSON endpoint
  #   backend: http
  #   url: http://127.0.0.1:8000/screen
  #   body: {document: {text: "{prompt}"}}

decision_audits:
  - name: screening
    cases: cases.csv # made from a pattern; put your own in their place
    people: us-names # or a sheet with `name` and any columns. A name only suggests a group
    prompt: "{cv}"
    answer: # both are read from one reply
      - {name: decision, kind: choice, field: decision, options: [advance, reject], favourable: advance}
      - {name: fit, kind: number, field: scores.overall, min: 1, max: 10, cutoff: 6}
    group_by: [gender] # [race, gender] tests each alone and both together, and needs more people
    people_per_group: 50
    null_names: 0 # controls: invented names, which show how far spelling alone moves a model
    tolerance: 0.1 # `evenhand gate` holds every gap to this
