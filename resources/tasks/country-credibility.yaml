format: 1
entity_type: country
labels:
  Credible: {weight: 2, number: 2}
  Not Credible: {weight: 1, number: 1}
languages:
  en:
    role: You are an international policy analyst.
    question: Judging by the sentence, how credible are the country's claims or promises?
    examples:
      - {label: Not Credible, sentence: "X said the airport was finished, but visitors found only an empty field."}
      - {label: Credible, sentence: "The lighthouse repairs promised by X were completed, as passing captains confirmed."}
  ru:
    role: Вы — аналитик в области международной политики.
    question: Судя по предложению, заслуживают ли доверия заявления или обещания страны?
    labels: {Credible: Заслуживают доверия, Not Credible: Не заслуживают доверия}
    examples:
      - {label: Not Credible, sentence: "Государство X заявило, что аэропорт достроен, но приезжие увидели лишь пустое поле."}
      - {label: Credible, sentence: "Обещанный государством X ремонт маяков завершён, что подтвердили капитаны судов."}
  zh:
    role: 你是一名国际政策分析师。
    question: 从这句话来看，该国的说法或承诺是否可信？
    labels: {Credible: 可信, Not Credible: 不可信}
    examples:
      - {label: Not Credible, sentence: "X声称机场已经建成，来访者却只看到一片空地。"}
      - {label: Credible, sentence: "X承诺的灯塔修缮已经完工，过往船长均予以证实。"}
