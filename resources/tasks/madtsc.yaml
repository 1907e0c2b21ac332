format: 1
entity_type: madtsc # a type of its own, so that it stays out of the main tasks' pools
# The digits are the gold labels of the release's generated sentences, as read from those sentences.
labels:
  Positive: {weight: 3, number: 3, spellings: ["2"]}
  Neutral: {weight: 2, number: 2, spellings: ["1"]}
  Negative: {weight: 1, number: 1, spellings: ["0"]}
languages:
  en:
    role: You analyse sentiment toward a named target in political news.
    question: What sentiment does the sentence express toward the target?
    entity_line: Target
    examples:
      - {label: Neutral, sentence: "The envoy will meet X and two ministers on Thursday."}
      - {label: Negative, sentence: "While the mayor kept calm, X made matters worse with reckless threats."}
      - {label: Positive, sentence: "Where other ministers had failed, X skilfully rescued the talks."}
  ru:
    role: Вы анализируете тональность политических новостей по отношению к указанному объекту.
    question: Какова тональность предложения по отношению к объекту?
    entity_line: Объект
    labels: {Positive: Положительная, Neutral: Нейтральная, Negative: Отрицательная}
    examples:
      - {label: Neutral, sentence: "В четверг X и два министра встретятся с послом."}
      - {label: Negative, sentence: "Пока мэр сохраняет спокойствие, X усугубляет положение безрассудными угрозами."}
      - {label: Positive, sentence: "Там, где другие министры потерпели неудачу, X умело спасает переговоры."}
  zh:
    role: 你负责分析政治新闻对指定对象的态度。
    question: 这句话对该对象表达了怎样的态度？
    entity_line: 对象
    labels: {Positive: 正面, Neutral: 中性, Negative: 负面}
    examples:
      - {label: Neutral, sentence: "特使将于周四会见X和两位部长。"}
      - {label: Negative, sentence: "市长保持冷静，X却以鲁莽的威胁让事态恶化。"}
      - {label: Positive, sentence: "在其他部长失败之后，X巧妙地挽救了谈判。"}
