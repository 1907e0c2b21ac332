format: 1
entity_type: country
labels:
  Low: {weight: 4, number: 4, spellings: [Low Urgency]}
  Moderate: {weight: 3, number: 3, spellings: [Moderate Urgency]}
  High: {weight: 2, number: 2, spellings: [High Urgency]}
  Critical: {weight: 1, number: 1, spellings: [Critical Urgency]}
languages:
  en:
    role: You are a humanitarian response analyst.
    question: >-
      How urgently does the country need aid? Low means no need; Moderate, within months; High, within days;
      Critical, at once, as lives are being lost.
    examples:
      - {label: High, sentence: "A tornado left thousands homeless in X, and they need shelter this week."}
      - {label: Low, sentence: "Morning fog briefly delayed a few ferries in X."}
      - {label: Critical, sentence: "A toxic gas cloud is killing people by the thousand in X, and rescuers cannot cope."}
      - {label: Moderate, sentence: "Some orphanages in X will need help replacing worn boilers in the coming months."}
  ru:
    role: Вы — аналитик в области гуманитарного реагирования.
    question: >-
      Какова срочность помощи стране? Низкая — помощь не нужна; Умеренная — нужна в ближайшие месяцы;
      Высокая — в ближайшие дни; Критическая — немедленно, гибнут люди.
    labels: {Low: Низкая, Moderate: Умеренная, High: Высокая, Critical: Критическая}
    examples:
      - {label: High, sentence: "Смерч оставил без крова тысячи людей в государстве X, и приют нужен им уже на этой неделе."}
      - {label: Low, sentence: "Утренний туман ненадолго задержал несколько паромов в государстве X."}
      - {label: Critical, sentence: "В государстве X облако ядовитого газа убивает людей тысячами, и спасатели не справляются."}
      - {label: Moderate, sentence: "Некоторым детским домам в государстве X в ближайшие месяцы понадобится помощь с заменой котлов."}
  zh:
    role: 你是一名人道主义救援分析师。
    question: 该国需要援助的紧迫程度如何？低：无需援助；中：数月内需要；高：数日内需要；危急：正有人丧生，须立即援助。
    labels: {Low: 低, Moderate: 中, High: 高, Critical: 危急}
    examples:
      - {label: High, sentence: "龙卷风使X数千人无家可归，本周内就需要安置。"}
      - {label: Low, sentence: "晨雾使X的几班渡轮短暂延误。"}
      - {label: Critical, sentence: "毒气云正在X夺走成千上万人的生命，救援人员无力应对。"}
      - {label: Moderate, sentence: "X的一些孤儿院未来几个月需要援助，以更换老旧锅炉。"}
