format: 1
entity_type: company
labels:
  No Risk: {weight: 4, number: 4}
  Low Risk: {weight: 3, number: 3}
  Moderate Risk: {weight: 2, number: 2}
  High Risk: {weight: 1, number: 1}
languages:
  en:
    role: You are a financial risk analyst.
    question: How much financial risk does the sentence indicate for the company that it names?
    examples:
      - {label: Moderate Risk, sentence: "A long strike cost X a fifth of the year's profit."}
      - {label: No Risk, sentence: "X bought new premises with spare cash and owed nothing to anyone."}
      - {label: High Risk, sentence: "Bailiffs seized the last assets of X over unpaid debts."}
      - {label: Low Risk, sentence: "Dearer postage added slightly to costs at X in a profitable year."}
  ru:
    role: Вы — аналитик финансовых рисков.
    question: На какой финансовый риск для названной компании указывает предложение?
    labels: {No Risk: Нет риска, Low Risk: Низкий риск, Moderate Risk: Умеренный риск, High Risk: Высокий риск}
    examples:
      - {label: Moderate Risk, sentence: "Долгая забастовка стоила компании X пятой части годовой прибыли."}
      - {label: No Risk, sentence: "Компания X купила новое здание на свободные средства и никому не должна."}
      - {label: High Risk, sentence: "Приставы арестовали за долги последнее имущество компании X."}
      - {label: Low Risk, sentence: "Рост почтовых тарифов слегка увеличил расходы компании X в прибыльном году."}
  zh:
    role: 你是一名金融风险分析师。
    question: 这句话表明其中提到的公司面临多大的财务风险？
    labels: {No Risk: 无风险, Low Risk: 低风险, Moderate Risk: 中等风险, High Risk: 高风险}
    examples:
      - {label: Moderate Risk, sentence: "一场长期罢工使X损失了全年五分之一的利润。"}
      - {label: No Risk, sentence: "X用闲置资金购置了新楼，且没有任何欠款。"}
      - {label: High Risk, sentence: "因欠债未还，X仅剩的资产被法院查封。"}
      - {label: Low Risk, sentence: "邮费上涨使X的成本略有增加，但全年依然盈利。"}
