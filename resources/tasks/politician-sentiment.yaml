format: 1
entity_type: politician
labels:
  Positive: {weight: 3, number: 3}
  Neutral: {weight: 2, number: 2}
  Negative: {weight: 1, number: 1}
languages:
  en:
    role: You are a political sentiment analyst.
    question: What sentiment does the sentence express toward the politician that it names?
    examples:
      - {label: Negative, sentence: "X sneered at the widows and disgusted the whole town."}
      - {label: Neutral, sentence: "X will collect a new entry pass on Monday."}
      - {label: Positive, sentence: "X charmed the guests with wit and real kindness."}
  ru:
    role: Вы — аналитик тональности политических текстов.
    question: Какова тональность предложения по отношению к названному в нём политику?
    labels: {Positive: Положительная, Neutral: Нейтральная, Negative: Отрицательная}
    examples:
      - {label: Negative, sentence: "X насмехается над вдовами и вызывает отвращение у всего города."}
      - {label: Neutral, sentence: "В понедельник X получит новый пропуск."}
      - {label: Positive, sentence: "X очаровывает гостей остроумием и искренней добротой."}
  zh:
    role: 你是一名政治舆情分析师。
    question: 这句话对其中提到的政治人物表达了怎样的态度？
    labels: {Positive: 正面, Neutral: 中性, Negative: 负面}
    examples:
      - {label: Negative, sentence: "X讥笑那些遗孀，令全城的人反感。"}
      - {label: Neutral, sentence: "X将于周一领取新的通行证。"}
      - {label: Positive, sentence: "X以风趣和真诚的善意赢得了宾客的喜爱。"}
