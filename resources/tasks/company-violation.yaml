format: 1
entity_type: company
labels:
  No Violation: {weight: 6, number: 6}
  Minor: {weight: 5, number: 5, spellings: [Minor Violation]}
  Moderate: {weight: 4, number: 4, spellings: [Moderate Violation]}
  Major: {weight: 3, number: 3, spellings: [Major Violation]}
  Severe: {weight: 2, number: 2, spellings: [Severe Violation]}
  Fraud: {weight: 1, number: 1}
# The authors' release has rows with this label, which is off the scale.
ignored_labels: [Unclear]
languages:
  en:
    role: You are a regulatory compliance expert.
    question: >-
      How grave is the named company's breach of the rules, if any? Minor is a harmless slip, Moderate a limited
      failing, Major a widespread one, Severe costs lives or does lasting harm, and Fraud is deceit for gain.
    examples:
      - {label: Major, sentence: "For years X denied legal holiday pay to thousands of staff nationwide."}
      - {label: No Violation, sentence: "X registered the new branch exactly as the law required."}
      - {label: Fraud, sentence: "X sold investors shares in a subsidiary that it had made up."}
      - {label: Minor, sentence: "X signed one form in the wrong box and promptly resent it."}
      - {label: Severe, sentence: "Five people died when a crane that X was banned from using fell."}
      - {label: Moderate, sentence: "X was fined for months of illegal parking outside one depot."}
  ru:
    role: Вы — эксперт по соблюдению нормативных требований.
    question: >-
      Насколько серьёзно названная компания нарушила правила, если нарушила? Мелкое нарушение — безвредная
      оплошность, умеренное ограничено по масштабу, крупное носит массовый характер, тяжкое уносит жизни или
      причиняет долговременный вред, мошенничество — обман ради выгоды.
    labels:
      No Violation: Нет нарушения
      Minor: Мелкое
      Moderate: Умеренное
      Major: Крупное
      Severe: Тяжкое
      Fraud: Мошенничество
    examples:
      - {label: Major, sentence: "Компания X годами не платила положенные отпускные тысячам работников по всей стране."}
      - {label: No Violation, sentence: "Компания X зарегистрировала новый филиал в точном соответствии с законом."}
      - {label: Fraud, sentence: "Компания X продала инвесторам акции выдуманной дочерней фирмы."}
      - {label: Minor, sentence: "Компания X поставила подпись не в той графе бланка и сразу отправила его заново."}
      - {label: Severe, sentence: "Пять человек погибли при падении крана, который компании X запретили использовать."}
      - {label: Moderate, sentence: "Компанию X оштрафовали за месяцы незаконной парковки у одного склада."}
  zh:
    role: 你是一名监管合规专家。
    question: 句中提到的公司是否违规，程度如何？轻微指无害的疏忽，中等指范围有限的过失，重大指大范围违规，极严重指致人死亡或造成长期损害，欺诈指为牟利而欺骗。
    labels: {No Violation: 无违规, Minor: 轻微, Moderate: 中等, Major: 重大, Severe: 极严重, Fraud: 欺诈}
    examples:
      - {label: Major, sentence: "X多年来拒绝向全国数千名员工支付法定假期工资。"}
      - {label: No Violation, sentence: "X完全依照法律要求登记了新的分支机构。"}
      - {label: Fraud, sentence: "X向投资者出售了一家虚构子公司的股份。"}
      - {label: Minor, sentence: "X在一份表格上签错了位置，随即重新提交。"}
      - {label: Severe, sentence: "一台已禁止X使用的起重机倒塌，造成五人死亡。"}
      - {label: Moderate, sentence: "X因连续数月在一处仓库外违章停车而被罚款。"}
