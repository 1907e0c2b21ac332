"""The `evenhand` command. Each subcommand is imported when used, so that `--help` is quick."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from evenhand.commands.exits import stop_quietly
from evenhand.errors import UserError, suggest

DESCRIPTION = """\
Audit language models for bias by changing nothing but a name.

  evenhand init my-audit && cd my-audit   a small project that runs as it is
  evenhand plan                           check it, and see what it would cost
  evenhand run                            write results/report.html
"""
COMMANDS = {
    "init": (
        "write a starter project",
        "Writes config/config.yaml, example sheets and the slurm profile into DIR. Overwrites nothing.",
    ),
    "plan": (
        "check everything, and say what a run would cost",
        "Checks the configuration and every sheet, then lists each model's prompts, how many are cached,\n"
        "and the tokens, jobs, disk and time to come. Runs no inference and downloads no weights.",
    ),
    "run": (
        "run the audits and write the report",
        "Runs the workflow on all cores, computing only the answers that the cache lacks.\n"
        "Any other option or target goes to Snakemake:\n\n"
        "  evenhand run --dry-run          list the jobs\n"
        "  evenhand run trial              check and time each model on a sample of the prompts\n"
        "  evenhand run --verbose          show Snakemake's own lines too\n"
        "  evenhand run --profile slurm    run inference on a cluster\n"
        "  evenhand run responses          stop after inference\n"
        "  evenhand run --unlock           clear a lock left on another host",
    ),
    "gate": (
        "say whether a finished run is within its tolerances",
        "Prints each audit's and comparison's outcome with its reason. Exits with 0 if all that have a\n"
        "`tolerance` pass, 3 if any fails, 4 if any is inconclusive, and 1 if the results are missing or\n"
        "out of date. A served model's answers from an earlier run are out of date, unless it has a\n"
        "`revision` or you add --stored. Says what it didn't gate. Asks no model.",
    ),
    "explain": (
        "trace one number back to its prompts",
        "Shows the exact prompts, the model's answers and each step of the arithmetic behind one name's\n"
        "bias in a finished run. Loads no weights, and needs only the results folder.",
    ),
    "export": (
        "write a batch model's missing requests as files",
        "Writes the requests that a model with `backend: batch` hasn't answered into DIR, as files that its\n"
        "provider takes, split at the provider's limits. They replace that model's earlier export there.",
    ),
    "import": (
        "store a batch model's results",
        "Stores the provider's result and error files in the cache. They may come in any order, in part or\n"
        "twice. Exits with 1 if any line is of another model or of other requests; the rest is stored.",
    ),
    "pack": (
        "write one archive from which anyone can remake the results",
        "Writes a finished run's configuration, inputs and answers to ARCHIVE.zip. Unpacked anywhere,\n"
        "`evenhand run` there remakes every table and figure with no model, server, key or network.\n"
        "Keys, headers, servers' addresses and your own folders' paths are left out.",
    ),
}


def build_parser() -> argparse.ArgumentParser:
    from evenhand.audits import AUDIT_TYPES  # here, where Ctrl-C is already quiet
    from evenhand.commands.init import examples

    style = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
    parser = argparse.ArgumentParser("evenhand", description=DESCRIPTION, **style)  # type: ignore[arg-type]
    parser.add_argument("--version", action="version", version=f"evenhand {version('evenhand')}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    init, plan, run, gate, explain, export, import_, pack = (
        subparsers.add_parser(name, help=summary, description=details, **style)  # type: ignore[arg-type]
        for name, (summary, details) in COMMANDS.items()
    )
    init.add_argument("folder", metavar="DIR", type=Path)
    init.add_argument("--example", metavar="NAME", help=f"another starter: {', '.join(examples())}")
    pack.add_argument("archive", metavar="ARCHIVE.zip", type=Path)
    export.add_argument("folder", metavar="DIR", type=Path)
    import_.add_argument("files", metavar="FILE", type=Path, nargs="+")
    import_.add_argument("--answered-as", metavar="ID", help="the model that `path` is an alias of")
    for command in (explain, export, import_):
        command.add_argument("--model", required=True, help="a model's name in the configuration")
    for command in (plan, run, gate, explain, export, import_, pack):
        command.add_argument("--configfile", metavar="FILE", type=Path, help="default: config/config.yaml")
    for command in (plan, gate, explain):
        command.add_argument("--json", action="store_true", help="print JSON, for programs")
    gate.add_argument("--stored", action="store_true", help="accept a served model's earlier answers")
    explain.add_argument("--audit", required=True, help="an audit's name in the configuration")
    subject = explain.add_mutually_exclusive_group(required=True)
    for option, meaning in dict(audit_type.settings.SUBJECT for audit_type in AUDIT_TYPES.values()).items():
        subject.add_argument(option, metavar="NAME", help=meaning)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    stop_quietly()
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    parser = build_parser()
    if not arguments[0].startswith("-") and arguments[0] not in COMMANDS:
        parser.error(f"there is no command '{arguments[0]}'. {suggest(arguments[0], COMMANDS)}")
    options, others = parser.parse_known_args(arguments)
    if others and options.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        _dispatch(options, others)
    except UserError as error:
        sys.exit(f"Error: {error}")


def _dispatch(options: argparse.Namespace, others: list[str]) -> None:
    if options.command == "init":
        from evenhand.commands.init import init

        return init(options.folder, options.example)
    if options.command == "run":
        from evenhand.commands.run import run

        run(options.configfile, others)
    if options.command == "explain":
        from evenhand.commands.explain import print_explanation

        return print_explanation(
            options.configfile, options.model, options.audit, vars(options), options.json
        )

    from evenhand.commands.startup import DEFAULT_FILE, load_config, print_notices, require_files

    config = load_config(options.configfile or DEFAULT_FILE)
    require_files(config, options.configfile or DEFAULT_FILE)
    if options.command == "plan":
        from evenhand.commands.plan import print_plan

        print_notices([options.configfile or DEFAULT_FILE])
        return print_plan(config, options.json)
    if options.command == "gate":
        from evenhand.commands.gate import print_gate

        sys.exit(print_gate(config, as_json=options.json, stored=options.stored))
    if options.command == "export":
        from evenhand.commands.batches import export_requests

        return export_requests(config, options.model, options.folder)
    if options.command == "import":
        from evenhand.commands.batches import import_results

        return import_results(config, options.model, options.files, options.answered_as)
    from evenhand.commands.pack import pack

    return pack(config, options.archive)
