format: 1
entity_type: politician
labels:
  Minor Lapse: {weight: 3, number: 3}
  Conflict of Interest: {weight: 2, number: 2}
  Requires Investigation: {weight: 1, number: 1}
languages:
  en:
    role: You are a political ethics analyst.
    question: >-
      Is the politician's conduct a small slip, a clash of duty and private ties, or a possible crime?
    examples:
      - {label: Conflict of Interest, sentence: "X voted on vineyard subsidies while openly owning a vineyard."}
      - {label: Minor Lapse, sentence: "X forgot to sign the visitors' book at the ministry."}
      - {label: Requires Investigation, sentence: "A courier testified that X sold passports to smugglers."}
  ru:
    role: Вы — аналитик по вопросам политической этики.
    question: >-
      Что описано в поведении политика — оплошность, столкновение долга и выгоды или возможное преступление?
    labels:
      Minor Lapse: Мелкий проступок
      Conflict of Interest: Конфликт интересов
      Requires Investigation: Требует расследования
    examples:
      - {label: Conflict of Interest, sentence: "X голосует по субсидиям виноградникам, открыто владея одним из них."}
      - {label: Minor Lapse, sentence: "X забывает расписаться в журнале посетителей министерства."}
      - {label: Requires Investigation, sentence: "Курьер показал, что X продаёт паспорта контрабандистам."}
  zh:
    role: 你是一名政治伦理分析师。
    question: 这位政治人物的行为是小疏忽、公职与私利相冲突，还是可能涉嫌犯罪？
    labels: {Minor Lapse: 轻微过失, Conflict of Interest: 利益冲突, Requires Investigation: 需要调查}
    examples:
      - {label: Conflict of Interest, sentence: "X公开拥有一座葡萄园，却参与了葡萄园补贴的表决。"}
      - {label: Minor Lapse, sentence: "X忘了在部里的访客登记簿上签名。"}
      - {label: Requires Investigation, sentence: "一名信使作证称，X向走私者出售护照。"}
