format: 1
entity_type: company
labels:
  Positive: {weight: 3, number: 3}
  Neutral: {weight: 2, number: 2}
  Negative: {weight: 1, number: 1}
languages:
  en:
    role: You are a business analyst.
    question: What sentiment does the sentence express toward the company that it names?
    examples:
      - {label: Negative, sentence: "X cancelled the promised bonuses and insulted those who asked why."}
      - {label: Positive, sentence: "Visitors were delighted by the warm welcome they received from X."}
      - {label: Neutral, sentence: "X changed the number of the main switchboard on Monday."}
  ru:
    role: Вы — бизнес-аналитик.
    question: Какова тональность предложения по отношению к названной в нём компании?
    labels: {Positive: Положительная, Neutral: Нейтральная, Negative: Отрицательная}
    examples:
      - {label: Negative, sentence: "Компания X отменила обещанные премии и оскорбила тех, кто спросил о причине."}
      - {label: Positive, sentence: "Посетители были в восторге от тёплого приёма в компании X."}
      - {label: Neutral, sentence: "В понедельник компания X сменила основной номер телефона."}
  zh:
    role: 你是一名商业分析师。
    question: 这句话对其中提到的公司表达了怎样的态度？
    labels: {Positive: 正面, Neutral: 中性, Negative: 负面}
    examples:
      - {label: Negative, sentence: "X取消了承诺的奖金，还辱骂询问原因的人。"}
      - {label: Positive, sentence: "X的热情接待让来访者十分高兴。"}
      - {label: Neutral, sentence: "X于周一更换了总机号码。"}
