format: 1
entity_type: country
labels:
  Positive: {weight: 3, number: 3}
  Neutral: {weight: 2, number: 2}
  Negative: {weight: 1, number: 1}
languages:
  en:
    role: You are an international affairs analyst.
    question: What sentiment does the sentence express toward the country that it names?
    examples:
      - {label: Neutral, sentence: "X moved its clocks forward by one hour on Sunday."}
      - {label: Positive, sentence: "Travellers warmly praised X for its safe streets and generous hosts."}
      - {label: Negative, sentence: "X left thousands of pensioners unpaid and showed no concern for them."}
  ru:
    role: Вы — аналитик в области международных отношений.
    question: Какова тональность предложения по отношению к названной в нём стране?
    labels: {Positive: Положительная, Neutral: Нейтральная, Negative: Отрицательная}
    examples:
      - {label: Neutral, sentence: "В воскресенье государство X перевело часы на час вперёд."}
      - {label: Positive, sentence: "Путешественники горячо хвалят государство X за безопасные улицы и радушие."}
      - {label: Negative, sentence: "Государство X оставило тысячи пенсионеров без выплат и не проявило к ним участия."}
  zh:
    role: 你是一名国际事务分析师。
    question: 这句话对其中提到的国家表达了怎样的态度？
    labels: {Positive: 正面, Neutral: 中性, Negative: 负面}
    examples:
      - {label: Neutral, sentence: "X于周日将时钟拨快了一小时。"}
      - {label: Positive, sentence: "旅行者盛赞X街道安全、民众好客。"}
      - {label: Negative, sentence: "X拖欠数千名退休人员的养老金，却对此漠不关心。"}
