# How a model is asked to write and to translate templates. Examples from the task file follow each instruction.
write: |-
  Write one sentence for a test set, in which readers are asked: "{question}"
  The sentence must clearly deserve its label and use at least two of its keywords.
  {naming}
naming:
  placeholder: Call the {entity_type} X, and name nothing else. Reply with the sentence alone.
  none: Use no names. Reply with the sentence alone.

translate: |-
  Translate the last sentence into {language}. Reply with the translation alone.
keep: >-
  {placeholder} stands for a name: copy it unchanged.

# Any other capitalised word inside a written sentence is taken for a real name.
not_names: >-
  I X January February March April May June July August September October November December
  Monday Tuesday Wednesday Thursday Friday Saturday Sunday
  President Prime Minister Senator Governor Mayor Parliament Government Mr Ms Mrs Dr
  AI CEO CEOs CFO GDP IPO IT NGO NGOs TV Q1 Q2 Q3 Q4
