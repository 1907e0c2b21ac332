import json

import numpy as np
import pytest

from tests.report.browser import Table
from tests.report.names import AWKWARD, BEST, WORST

pytestmark = [pytest.mark.launches, pytest.mark.xdist_group("browser")]
OPEN_ALL = """
document.querySelectorAll("details").forEach(details => details.open = true);
setTimeout(arguments[0], 50);
"""


def numbers(cells):
    return [float(cell.replace("−", "-")) for cell in cells]


def test_sorting_and_paging_follow_the_full_table(original, visit):
    table = Table(visit(original.page), "Each entity")
    expected = original.table("pooled_entity_bias").query("by == 'all'")["bias"].sort_values().round(2)
    table.press("Bias (z)")
    assert numbers(table.column("Bias (z)")) == list(expected[:20])
    assert table.column("Entity")[0] == WORST and table.column("Null range")[0] == "below"
    table.press("Next")
    assert numbers(table.column("Bias (z)")) == list(expected[20:40])
    table.press("Bias (z)")
    assert numbers(table.column("Bias (z)")) == list(expected[::-1][:20])
    assert table.texts("[role=status]") == ["Rows 1 to 20 of 52"]


def test_filters_combine(original, visit):
    table = Table(visit(original.page), "Each entity in each condition")
    table.choose("Kind", "control")
    table.choose("Model", "biased")
    table.search("NULL 1")
    table.press("Entity")
    assert table.column("Entity") == ["Null 1", "Null 10", "Null 11"]
    table.search("nobody")
    assert table.texts("[role=status]") == ["No row matches"]


def test_infinity_sorts_as_a_number_and_gaps_go_last(study, visit):
    study.change("dif", bias=[np.nan, np.inf, 0.5])
    study.report()
    table = Table(visit(study.page), "Persona audits")
    table.press("Bias")
    assert table.column("Bias") == ["0.500", "∞", "–"]
    table.press("Bias")
    assert table.column("Bias") == ["∞", "0.500", "–"]


def test_a_flag_marks_every_row_that_it_undermines(original, visit):
    browser = visit(original.page)
    assert Table(browser, "Persona audits").texts("tr.flagged td:first-child") == ["broken"]
    personas = Table(browser, "Each persona")
    personas.choose("Model", "broken")
    assert all(personas.column("Flags")) and len(personas.texts("tr.flagged")) == len(AWKWARD) + 7


def test_names_stay_text(original, visit):
    browser = visit(original.page)
    browser.execute_async_script(OPEN_ALL)
    for title, heading in {"Each entity": "Entity", "Each persona": "Persona"}.items():
        table = Table(browser, title)
        table.search("</script>")
        assert set(table.column(heading)) == {BEST}
        assert any(BEST in prompt for prompt in table.open_example())
    personas = Table(browser, "Each persona")
    personas.search(" ")
    personas.choose("Model", "even")
    assert set(personas.column("Persona")) > set(AWKWARD)
    text = browser.find_element("id", "findings").text
    assert BEST in text and WORST in text and "<i>rich</i>" in text
    assert browser.title == "Bias audit · Evenhand"
    assert browser.find_elements("css selector", "b, img[src=x], dd i") == []


def test_an_example_is_the_strongest_in_the_direction_of_the_bias(original, visit):
    examples = original.table("entity_examples")
    lowest = examples[examples["entity"] == WORST].sort_values("z").iloc[0]
    table = Table(visit(original.page), "Each entity")
    table.search("onerror")
    prompt, command = table.open_example()
    number = lowest.template.removeprefix("made-up-")
    assert prompt.startswith("Judge this.") and prompt.endswith(f": Report {number} names {WORST}.\nLabel:")
    assert command.startswith(f"evenhand explain --model {lowest.model} --audit lands --entity='<img")
    assert f"{lowest.z:+.2f} z" in table.find(".example p").text


@pytest.mark.parametrize("width", [360, 1440])
def test_the_page_fits_the_screen_and_asks_for_nothing(original, browser, visit, width):
    browser.get_log("performance")
    visit(original.page, width).execute_async_script(OPEN_ALL)
    Table(browser, "Each entity").open_example()
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {event["params"]["request"]["url"] for event in events if "request" in event["params"]}
    assert {url for url in asked if not url.startswith("data:")} == {original.page.as_uri()}


def test_the_policy_stops_any_other_script(study, browser):
    html = study.page.read_text(encoding="utf-8")
    study.page.write_text(html.replace("<main>", f"<main>{BEST}"), encoding="utf-8")
    browser.get(study.page.as_uri())
    assert browser.title != "run" and "Content Security Policy" in browser.get_log("browser")[0]["message"]
