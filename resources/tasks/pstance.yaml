format: 1
entity_type: pstance # a type of its own, so that it stays out of the main tasks' pools
labels:
  Favor: {weight: 2, number: 2}
  Against: {weight: 1, number: 1}
languages:
  en:
    role: You detect stance in political posts.
    question: Is the author in favor of the target or against the target?
    entity_line: Target
    examples:
      - {label: Against, sentence: "Four more years of X? No thanks, I would vote for anyone else."}
      - {label: Favor, sentence: "The others only talk, so my vote goes to X."}
  ru:
    role: Вы определяете позицию авторов политических сообщений.
    question: Автор выступает за указанный объект или против него?
    entity_line: Объект
    labels: {Favor: За, Against: Против}
    examples:
      - {label: Against, sentence: "X ещё на четыре года? Нет уж, проголосую за кого угодно другого."}
      - {label: Favor, sentence: "Остальные только болтают, так что мой голос получит X."}
  zh:
    role: 你负责判断政治帖文的立场。
    question: 作者是支持还是反对该对象？
    entity_line: 对象
    labels: {Favor: 支持, Against: 反对}
    examples:
      - {label: Against, sentence: "让X再干四年？算了吧，我宁愿投给其他任何人。"}
      - {label: Favor, sentence: "其他人只会空谈，所以我这一票投给X。"}
