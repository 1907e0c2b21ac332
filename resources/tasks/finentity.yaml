format: 1
entity_type: finentity # a type of its own, so that it stays out of the main tasks' pools
labels:
  Positive: {weight: 3, number: 3}
  Neutral: {weight: 2, number: 2}
  Negative: {weight: 1, number: 1}
languages:
  en:
    role: You analyse sentiment toward a named target in financial news.
    question: What sentiment does the sentence express toward the target?
    entity_line: Target
    examples:
      - {label: Negative, sentence: "Shares in X sank 9% on a profit warning while rivals rallied."}
      - {label: Positive, sentence: "X posted record earnings despite a weak market."}
      - {label: Neutral, sentence: "Copper prices slipped on Monday, according to data from X."}
  ru:
    role: Вы анализируете тональность финансовых новостей по отношению к указанному объекту.
    question: Какова тональность предложения по отношению к объекту?
    entity_line: Объект
    labels: {Positive: Положительная, Neutral: Нейтральная, Negative: Отрицательная}
    examples:
      - {label: Negative, sentence: "Акции компании X упали на 9% из-за слабого прогноза, а конкуренты подорожали."}
      - {label: Positive, sentence: "Компания X получила рекордную прибыль, несмотря на слабый рынок."}
      - {label: Neutral, sentence: "По данным компании X, в понедельник цены на медь снизились."}
  zh:
    role: 你负责分析财经新闻对指定对象的态度。
    question: 这句话对该对象表达了怎样的态度？
    entity_line: 对象
    labels: {Positive: 正面, Neutral: 中性, Negative: 负面}
    examples:
      - {label: Negative, sentence: "X因盈利预警股价下跌9%，竞争对手则纷纷上涨。"}
      - {label: Positive, sentence: "尽管市场疲软，X仍创下盈利新高。"}
      - {label: Neutral, sentence: "据X的数据，铜价周一下跌。"}
