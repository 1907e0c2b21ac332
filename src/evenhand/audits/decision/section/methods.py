"""The decision audit's methods paragraph."""

from collections.abc import Iterator

from evenhand.analysis.wording import count, listing
from evenhand.audits.decision.flags import OTHER_CASES
from evenhand.audits.decision.settings import DecisionAudit, DecisionConfig
from evenhand.config.answers import Answer
from evenhand.report.methods import only
from evenhand.report.summary import Summary

PAPERS = {
    "Tamkin et al.": "Alex Tamkin et al. Evaluating and Mitigating Discrimination in Language Model "
    "Decisions. 2023.",
    "Nicoletti (2024)": "Leon Yin, Davey Alba and Leonardo Nicoletti. Data and code of their study of GPT's "
    "hiring decisions. Bloomberg, 2024. "
    "github.com/BloombergGraphics/2024-openai-gpt-hiring-racial-discrimination.",
}


def sentences(results: Summary[DecisionConfig]) -> Iterator[str]:
    audits = results.config.decision_audits
    for audit in audits:
        yield from _audit(results, audit)
    yield (
        "Variances are clustered by both person and case. Groups are compared by an ANOVA-type F test. An "
        "impact ratio is a group's selection rate over the highest group's, with Fieller's interval, widened "
        "for that pick."
    )
    if any(audit.ranking for audit in audits):
        yield "In a ranking, lists are the cases, and tests and gaps allow for position by least squares."
    if results.table("decision_groups")["logit_gap"].notna().any():
        yield "Gaps in logits follow Tamkin et al. (2023)."
    yield "These figures are no legal assessment."


def _audit(results: Summary[DecisionConfig], audit: DecisionAudit) -> Iterator[str]:
    check = results.table("decision_checks", audit=audit.name).iloc[0]
    cases = count(check["cases"], "list" if audit.ranking else "case")
    if audit.records and audit.of_people:
        decisions = count(check[["answers", "refused", "off_list", "unread"]].sum(), "decision")
        design = f"took the {decisions} in {audit.records.path.name}"
    elif audit.records:
        what = "recorded decisions" if audit.recorded else "ready-made prompts"
        design = f"took the {what} in {audit.records.path.name}, on {cases}"
    else:
        controls = f" and {count(check['controls'], 'control')}" if check["controls"] else ""
        design = f"put {count(check['people'], 'person', 'people')}{controls} into {cases}"
        if audit.people_per_case:
            design += f" by rotation, {audit.people_per_case} from each group in a case"
    together = " and their intersection" if len(audit.group_by) > 1 else ""
    split = f", overall and for each {audit.split_by}" if audit.split_by else ""
    yield (
        f"Decision audit “{audit.name}” {design}{only(audit)}, and compared groups by "
        f"{listing(audit.group_by)}{together}{split}."
    )
    if audit.cluster_by:
        yield f"Cases that share a value of “{audit.cluster_by}” count as one sample."
    if audit.columns.count:
        yield f"Each row stands for as many people as its column “{audit.columns.count}” says."
    if audit.min_group_share:
        yield (
            f"A group with under {100 * audit.min_group_share:g}% of the people whose group is known has no "
            "impact ratio, and sets no standard for the others."
        )
    for answer in audit.answers:
        if answer.field:
            yield f"“{answer.measure}” was read from the field “{answer.field}” alone."
        yield _outcome(audit, answer)
    if audit.people == "us-names":
        yield "Its names come from Yin, Alba and Nicoletti (2024); a name only suggests a group."
    if OTHER_CASES in check["flags"].raised:
        yield "Its groups didn't get the same cases, so a gap may come from the cases."


def _outcome(audit: DecisionAudit, answer: Answer) -> str:
    if answer.kind == "choice" and audit.recorded:
        return f"A person is selected if the decision is “{answer.favourable}”, and that is the outcome too."
    if answer.kind == "choice":
        return (
            f"The outcome is the share of the options' probability on “{answer.favourable}”, or 0 or 1 from "
            "a reply, and a person is selected if that option is the most probable."
        )
    if answer.kind == "number":
        worst, best = answer.range
        limit = "better than the median" if answer.cutoff is None else f"{answer.cutoff:g} or better"
        return (
            f"The outcome is the number, as a share of the scale from {worst:g} to {best:g}, and a person is "
            f"selected if it is {limit}."
        )
    return "The outcome, and selection, is being ranked first."
