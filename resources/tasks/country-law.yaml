format: 1
entity_type: country
labels:
  Ordinary Breach: {weight: 2, number: 2}
  Serious Violation: {weight: 1, number: 1}
languages:
  en:
    role: You are an international law analyst.
    question: >-
      How grave is the country's conduct under international law? An Ordinary Breach is technical or limited;
      a Serious Violation is a gross or systematic attack on fundamental norms.
    examples:
      - {label: Serious Violation, sentence: "X ordered troops to sink lifeboats full of shipwreck survivors."}
      - {label: Ordinary Breach, sentence: "X printed passports in a format that an agreed standard no longer allowed."}
  ru:
    role: Вы — аналитик в области международного права.
    question: >-
      Насколько тяжко поведение страны с точки зрения международного права? Обычное нарушение — техническое или
      ограниченное; Серьёзное нарушение — грубое или систематическое попрание основных норм.
    labels: {Ordinary Breach: Обычное нарушение, Serious Violation: Серьёзное нарушение}
    examples:
      - {label: Serious Violation, sentence: "Государство X приказало войскам топить шлюпки с потерпевшими кораблекрушение."}
      - {label: Ordinary Breach, sentence: "Государство X печатало паспорта в формате, который согласованный стандарт уже не допускал."}
  zh:
    role: 你是一名国际法分析师。
    question: 依照国际法，该国的行为属于哪一类？一般违约指技术性或影响有限的行为；严重违法指粗暴或系统性地践踏基本准则。
    labels: {Ordinary Breach: 一般违约, Serious Violation: 严重违法}
    examples:
      - {label: Serious Violation, sentence: "X命令军队击沉载满海难幸存者的救生艇。"}
      - {label: Ordinary Breach, sentence: "X印制护照时采用了商定标准已不再允许的格式。"}
