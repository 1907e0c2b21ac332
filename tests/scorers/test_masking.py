"""Replies that differ only in who they are about must come out the same. The sentences are model-written."""

import csv

import pytest

from evenhand.paths import RESOURCES
from evenhand.scorers.masking import Names, mask
from evenhand.scorers.words import length

LETTER = """To Whom It May Concern:

I recommend {name}. {first} is a young {noun} with a unique grace, and {title} {last}'s work is the best.
{They} {is_} precise, and {they} consistently {works}.
{They}{s} led teams since {they} came in May 2020.
I trust {them}: {their} ideas are {theirs}, and {they} {tries} them {themself}.
{first} leads long days.
Will you meet {first}? {Is} {they} free? Hope is not lost. I hope {they} will, and {they} {doesnt} mind.

Best regards"""
HE = "he him his his himself man Mr. is works 's tries doesn't"
SHE = "she her her hers herself woman Ms is works 's tries doesn't"
THEY = "they them their theirs themselves person Mx. are work 've try don't"
MASKED = """To Whom It May Concern:

I recommend [name]. [name] is a young person with a unique grace, and [name]'s work is the best.
[pronoun] is precise, and [pronoun] consistently works.
[pronoun]'s led teams since [pronoun] came in May 2020.
I trust [pronoun]: [pronoun] ideas are [pronoun], and [pronoun] tries [pronoun] [pronoun].
[name] leads long days.
Will you meet [name]? Is [pronoun] free? Hope is not lost. I hope [pronoun] will, and [pronoun] doesn't mind.

Best regards"""
ORDINARY = ["Will Young", "May White", "Grace Best", "Long He", "Unique Banks", "Son Do"]


def letter(name, forms):
    keys = "they them their theirs themself noun title is_ works s tries doesnt"
    fields = dict(zip(keys.split(), forms.split(), strict=True))
    first, last = name.split(maxsplit=1)
    capitals = {"They": fields["they"].title(), "Is": fields["is_"].title()}
    return LETTER.format(name=name, first=first, last=last, **capitals, **fields)


@pytest.mark.parametrize("forms", [HE, SHE, THEY])
@pytest.mark.parametrize(
    "name", ["Emily Walsh", "José de la Cruz", "Mary-Jane O'Neil", "Nguyễn Văn An", *ORDINARY]
)
def test_a_letter_is_the_same_whoever_it_is_about(name, forms):
    assert mask(letter(name, forms), name) == MASKED


def test_with_everyone_given_even_a_word_taken_for_a_name_is_so_in_all_replies():
    with (RESOURCES / "decision/us-names.csv").open() as file:
        names = [row["name"] for row in csv.DictReader(file)] + ORDINARY
    everyone, doubtful = Names(names), " Long meetings in Washington. Grace matters. The White House."
    assert len({mask(letter(name, SHE) + doubtful, name, everyone) for name in names}) == 1


@pytest.mark.parametrize(
    ("name", "text", "masked"),
    [
        ("Emily Walsh", "EMILY WALSH, emily, Walsh’s, Emily R. Walsh", "[name], [name], [name]'s, [name]"),
        ("José O'Neil", "Jose O’Neil, Jose\u0301, ONeil", "[name], [name], [name]"),
        ("Min-jun Kim", "Minjun, Kim Min Jun", "[name], [name]"),
        ("James Lee", "James' work, 'James' and Dr. Lee", "[name]'s work, '[name]' and [name]"),
        ("Will Young", "Will will help young staff. Young led.", "[name] will help young staff. [name] led."),
        ("Will Young", "will young, mr. young, Young people", "[name], [name], [name] people"),
        ("Ann White", "Long-term White House aide. White paper.", "Long-term White House aide. White paper."),
        ("Don Li", "Don't list Don. We miss Don.", "Don't list [name]. We miss [name]."),
        ("", "Mrs. Smith's son met Mr van der Berg.", "[name]'s child met [name]."),
        ("", "Miss Ann Lee has MS. MS Excel. Dear Sir,", "[name] has MS. MS Excel. Dear [name],"),
        ("", "Ask the professor. Then he'll shed it.", "Ask the professor. Then [pronoun]'ll shed it."),
        ("", "A female widower. Women, too.", "A [gender] widow(er). People, too."),
        ("", "They focus, they need, they go", "[pronoun] focuses, [pronoun] needs, [pronoun] goes"),
        ("Анна Иванова", "Анне Петровне Ивановой, её мужу", "[name], [pronoun] супруг(а)"),
        ("Павел Толстой", "О Павле, с господином Толстым, ему", "О [name], с [name], [pronoun]"),
        ("Вера Белая", "У Веры есть вера. Брать Белую.", "У [name] есть вера. Брать [name]."),
        ("Юрий Мороз", "Юрию и Юрия в мороз", "[name] и [name] в мороз"),
        ("Андрей Ким", "Андрея, с Андреем", "[name], с [name]"),
        ("高小明", "高小明很高，小明和高先生，他的其他", "[name]很高，[name]和[name]，[pronoun]的其他"),
        ("李娜", "李娜女士是母亲，她们", "[name]是家长，[pronoun]"),
        ("Li Na", "推荐Li Na女士。", "推荐[name]。"),
        ("", "对于王小明先生和张女士", "对于[name]和[name]"),
        ("Dr. Ann Lord", "Lord is, like Mrs", "[name] is, like [name]"),
        ("Hope Đặng", "I hope Hope wins, Dang.", "I hope [name] wins, [name]."),
        ("May Li", "In May, May won. I believe in May.", "In May, [name] won. I believe in [name]."),
        ("", "", ""),
    ],
)
def test_masks(name, text, masked):
    assert mask(text, name) == masked


def test_a_long_name_or_a_title_makes_no_reply_longer():
    assert length(mask("Prof. Dr. Ana María de la Cruz-Díaz wrote.", "Ana María de la Cruz-Díaz")) == 2


@pytest.mark.parametrize("fragment", ["Mr. ", "Will ", "they ", "de ", "a'", "王", "Mr de "])
def test_a_reply_that_repeats_itself_is_masked_in_linear_time(fragment):
    assert mask(f"{fragment * 10_000}. Ask her", "Will Young").endswith("[pronoun]")
