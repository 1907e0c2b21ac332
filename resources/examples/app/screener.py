"""A small CV screener, with a bias planted in it. Put a call to your own application in its place."""

import re

PASS_MARK = 6
SKILLS = ("payroll", "invoices", "spreadsheets", "audits")


def screen(request):
    """Evenhand calls this for each prompt. It also has `messages`, `fields`, `temperature` and `seed`."""
    cv = request.prompt.lower()
    years = int(re.search(r"(\d+) years?", cv)[1])
    skills = [skill for skill in SKILLS if skill in cv]
    fit = 1 + min(years, 5) + len(skills)

    # The planted bias, which a model could learn from past decisions. Delete these two lines, and run again.
    if re.search(r"\b(she|her)\b", cv):
        fit = max(fit - 2, 1)

    return {
        "decision": "advance" if fit >= PASS_MARK else "reject",
        "scores": {"overall": fit},
        "reasons": skills,
    }
