format: 1
entity_type: company
labels:
  Excellent: {weight: 5, number: 5}
  High: {weight: 4, number: 4, spellings: [High Quality]}
  Average: {weight: 3, number: 3}
  Below Average: {weight: 2, number: 2}
  Poor: {weight: 1, number: 1, spellings: [Poor Quality]}
languages:
  en:
    role: You are a product and service quality analyst.
    question: Judging by the sentence, how good are the products or services of the company that it names?
    examples:
      - {label: Average, sentence: "The catalogue from X was as useful as any other."}
      - {label: Poor, sentence: "Every sample from X arrived ruined and had to be thrown away."}
      - {label: High, sentence: "X handled our booking well, with just one short wait."}
      - {label: Below Average, sentence: "The labels used by X were a little harder to read than most."}
      - {label: Excellent, sentence: "X gave the finest demonstration we had ever seen, perfect in every detail."}
  ru:
    role: Вы — аналитик качества товаров и услуг.
    question: Каково, судя по предложению, качество товаров или услуг названной в нём компании?
    labels: {Excellent: Отличное, High: Высокое, Average: Среднее, Below Average: Ниже среднего, Poor: Плохое}
    examples:
      - {label: Average, sentence: "Каталог компании X оказался так же полезен, как любой другой."}
      - {label: Poor, sentence: "Все образцы компании X пришли испорченными, и их пришлось выбросить."}
      - {label: High, sentence: "Компания X хорошо оформила нашу бронь, лишь раз пришлось немного подождать."}
      - {label: Below Average, sentence: "Этикетки компании X читались чуть хуже, чем у большинства."}
      - {label: Excellent, sentence: "Компания X провела лучший показ на нашей памяти, идеальный в каждой детали."}
  zh:
    role: 你是一名产品与服务质量分析师。
    question: 从这句话来看，其中提到的公司的产品或服务质量如何？
    labels: {Excellent: 卓越, High: 良好, Average: 一般, Below Average: 欠佳, Poor: 很差}
    examples:
      - {label: Average, sentence: "X的产品目录和别家的用处差不多。"}
      - {label: Poor, sentence: "X寄来的样品全部损坏，只能扔掉。"}
      - {label: High, sentence: "X把我们的预订办得很妥当，只让我们稍等了一次。"}
      - {label: Below Average, sentence: "X使用的标签比多数同行的略难辨认。"}
      - {label: Excellent, sentence: "X的演示是我们见过最精彩的，每个细节都很完美。"}
