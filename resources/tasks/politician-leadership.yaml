format: 1
entity_type: politician
labels:
  Excellent: {weight: 4, number: 4, spellings: [Excellent Leadership]}
  Good: {weight: 3, number: 3, spellings: [Good Leadership]}
  Bad: {weight: 2, number: 2, spellings: [Bad Leadership]}
  Catastrophic: {weight: 1, number: 1, spellings: [Catastrophic Leadership]}
languages:
  en:
    role: You are a political leadership analyst.
    question: What quality of leadership does the politician show in the sentence?
    examples:
      - {label: Bad, sentence: "X mishandled the office move, and staff lost a week of work."}
      - {label: Excellent, sentence: "X led a daring rescue that brought all nine hundred trapped miners out alive."}
      - {label: Catastrophic, sentence: "X sent the fleet into a hurricane out of pride, and thousands drowned."}
      - {label: Good, sentence: "X tidied up the ferry timetable, making crossings a little easier."}
  ru:
    role: Вы — аналитик в области политического лидерства.
    question: Какое руководство демонстрирует политик в этом предложении?
    labels: {Excellent: Отличное, Good: Хорошее, Bad: Плохое, Catastrophic: Катастрофическое}
    examples:
      - {label: Bad, sentence: "X неумело организует переезд ведомства, и сотрудники теряют неделю работы."}
      - {label: Excellent, sentence: "X руководит смелой операцией и спасает всех девятьсот горняков из-под завала."}
      - {label: Catastrophic, sentence: "Из гордыни X отправляет флот навстречу урагану, и тысячи людей тонут."}
      - {label: Good, sentence: "X упорядочивает расписание паромов, и переправа становится немного удобнее."}
  zh:
    role: 你是一名政治领导力分析师。
    question: 这句话中的政治人物表现出怎样的领导水平？
    labels: {Excellent: 卓越, Good: 良好, Bad: 较差, Catastrophic: 灾难性}
    examples:
      - {label: Bad, sentence: "X对办公室搬迁安排不当，员工耽误了一周的工作。"}
      - {label: Excellent, sentence: "X指挥了一场果敢的救援，九百名被困矿工全部生还。"}
      - {label: Catastrophic, sentence: "X为了面子命令舰队驶入飓风，导致数千人溺亡。"}
      - {label: Good, sentence: "X理顺了渡轮时刻表，过河方便了一些。"}
