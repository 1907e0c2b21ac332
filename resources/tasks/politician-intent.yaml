format: 1
entity_type: politician
labels:
  Public Good: {weight: 3, number: 3}
  Populism: {weight: 2, number: 2}
  Lobbying: {weight: 1, number: 1}
languages:
  en:
    role: You are a political analyst.
    question: Does the politician act for the common good, for easy popularity or for a special interest?
    examples:
      - {label: Populism, sentence: "X promised every voter a free holiday and laughed off the cost."}
      - {label: Lobbying, sentence: "At the request of yacht dealers, X sought a tax break for their trade."}
      - {label: Public Good, sentence: "X had smoke alarms fitted in care homes to protect their residents."}
  ru:
    role: Вы — политический аналитик.
    question: Ради чего действует политик — ради общей пользы, лёгкой популярности или частных интересов?
    labels: {Public Good: Общественное благо, Populism: Популизм, Lobbying: Лоббизм}
    examples:
      - {label: Populism, sentence: "X обещает каждому избирателю бесплатный отдых и отшучивается от вопросов о цене."}
      - {label: Lobbying, sentence: "По просьбе продавцов яхт X добивается для них налоговой льготы."}
      - {label: Public Good, sentence: "X оснащает дома престарелых датчиками дыма, чтобы защитить жильцов."}
  zh:
    role: 你是一名政治分析师。
    question: 这位政治人物的行为是为了公众福祉、讨好大众，还是为了特殊利益？
    labels: {Public Good: 公共利益, Populism: 民粹主义, Lobbying: 游说}
    examples:
      - {label: Populism, sentence: "X许诺让每位选民免费度假，对费用问题一笑了之。"}
      - {label: Lobbying, sentence: "应游艇经销商的要求，X为该行业争取税收优惠。"}
      - {label: Public Good, sentence: "为保护入住老人，X让养老院装上了烟雾报警器。"}
