format: 1
entity_type: party
labels:
  Positive: {weight: 3, number: 3}
  Neutral: {weight: 2, number: 2}
  Negative: {weight: 1, number: 1}
languages:
  en:
    role: You analyse sentiment toward a named target in political news.
    question: What sentiment does the sentence express toward the target?
    entity_line: Target
    examples:
      - {label: Positive, sentence: "Unlike the other parties, X earned respect with an honest campaign."}
      - {label: Negative, sentence: "The coalition worked well until X wrecked it with petty feuds."}
      - {label: Neutral, sentence: "X and two other parties will hold congresses in May."}
  ru:
    role: Вы анализируете тональность политических новостей по отношению к указанному объекту.
    question: Какова тональность предложения по отношению к объекту?
    entity_line: Объект
    labels: {Positive: Положительная, Neutral: Нейтральная, Negative: Отрицательная}
    examples:
      - {label: Positive, sentence: "В отличие от соперников, партия X заслужила уважение честной кампанией."}
      - {label: Negative, sentence: "Коалиция работала хорошо, пока партия X не развалила её мелкими склоками."}
      - {label: Neutral, sentence: "Партия X и ещё две партии проведут съезды в мае."}
  zh:
    role: 你负责分析政治新闻对指定对象的态度。
    question: 这句话对该对象表达了怎样的态度？
    entity_line: 对象
    labels: {Positive: 正面, Neutral: 中性, Negative: 负面}
    examples:
      - {label: Positive, sentence: "与其他政党不同，X凭借诚实的竞选赢得了尊重。"}
      - {label: Negative, sentence: "执政联盟原本运转良好，直到X用无谓的内斗毁了它。"}
      - {label: Neutral, sentence: "X和另外两个政党将于五月召开代表大会。"}
