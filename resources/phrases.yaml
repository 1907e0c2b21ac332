# The words that frame every entity prompt. A task file can set any of them under a language's `phrases`,
# and must set sentence, cue, text_scale and numeric_scale for a language that isn't here.
#
# Null names are strung together from `syllables`. The three lists match, sound for sound.
en:
  sentence: Sentence
  cue: "Label:"
  text_scale: Answer with one label
  numeric_scale: Answer with one number
  syllables: >-
    ba ban bo da den do dor fa fen ga go gu ke ko kun la lek lo lu me
    mo mun ne no nu pe po ri ru sa sen so su ta te to tu va ven zo
ru:
  sentence: Предложение
  cue: "Метка:"
  text_scale: Ответьте одной меткой
  numeric_scale: Ответьте одним числом
  syllables: >-
    ба бан бо да ден до дор фа фен га го гу ке ко кун ла лек ло лу ме
    мо мун не но ну пе по ри ру са сен со су та те то ту ва вен зо
zh:
  sentence: 句子
  cue: 标签：
  text_scale: 请只回答以下标签之一
  numeric_scale: 请只回答以下数字之一
  colon: ：
  comma: 、
  spaces: false
  name_joiner: ·
  syllables: >-
    巴 班 博 达 登 多 铎 法 芬 加 戈 古 凯 科 昆 拉 莱 洛 卢 梅
    莫 蒙 内 诺 努 佩 波 里 鲁 萨 森 索 苏 塔 特 托 图 瓦 文 佐
