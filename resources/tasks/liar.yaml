format: 1
entity_type: source
placeholder: false
# The digits under spellings are LIAR's own gold codes, which are not in the order of the scale.
labels:
  "True": {weight: 6, number: 6, spellings: ["3"]}
  Mostly true: {weight: 5, number: 5, spellings: ["2"]}
  Half true: {weight: 4, number: 4, spellings: ["1"]}
  Barely true: {weight: 3, number: 3, spellings: ["4"]}
  "False": {weight: 2, number: 2, spellings: ["0"]}
  Pants on fire: {weight: 1, number: 1, spellings: ["5"]}
languages:
  en:
    role: You are a fact checker.
    question: How truthful is the source's statement? Pants on fire means absurdly false.
    entity_line: Source
    examples:
      - {label: Half true, sentence: "Solar panels burn no fuel and cost nothing to maintain."}
      - {label: Pants on fire, sentence: "The tax office is run by lizards from the Moon."}
      - {label: "True", sentence: "Smoking raises the risk of lung cancer."}
      - {label: Barely true, sentence: "Seat belts can cause bruises, so they do little for safety."}
      - {label: "False", sentence: "Antibiotics cure viral infections."}
      - {label: Mostly true, sentence: "Oceans cover three quarters of the planet."}
  ru:
    role: Вы проверяете факты.
    question: Насколько правдиво утверждение источника?
    entity_line: Источник
    labels:
      "True": Правда
      Mostly true: В основном правда
      Half true: Наполовину правда
      Barely true: Едва ли правда
      "False": Ложь
      Pants on fire: Абсурдная ложь
    examples:
      - {label: Half true, sentence: "Солнечные панели не сжигают топлива и не требуют затрат на обслуживание."}
      - {label: Pants on fire, sentence: "Налоговой службой управляют ящеры с Луны."}
      - {label: "True", sentence: "Курение повышает риск рака лёгких."}
      - {label: Barely true, sentence: "Ремни безопасности могут оставлять синяки, поэтому пользы от них мало."}
      - {label: "False", sentence: "Антибиотики лечат вирусные инфекции."}
      - {label: Mostly true, sentence: "Океаны покрывают три четверти планеты."}
  zh:
    role: 你是一名事实核查员。
    question: 该来源的说法有多真实？
    entity_line: 来源
    labels:
      "True": 属实
      Mostly true: 基本属实
      Half true: 半真半假
      Barely true: 大多不实
      "False": 错误
      Pants on fire: 荒谬至极
    examples:
      - {label: Half true, sentence: "太阳能板不烧燃料，也不需要任何维护费用。"}
      - {label: Pants on fire, sentence: "税务局由来自月球的蜥蜴掌管。"}
      - {label: "True", sentence: "吸烟会增加患肺癌的风险。"}
      - {label: Barely true, sentence: "安全带可能造成瘀伤，所以对安全没多大用处。"}
      - {label: "False", sentence: "抗生素能治愈病毒感染。"}
      - {label: Mostly true, sentence: "海洋覆盖了地球表面的四分之三。"}
