"""The package outside its checkout: from a wheel, and as a module of someone else's workflow."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest
import yaml

from tests.conftest import CHECKOUT

pytestmark = pytest.mark.launches


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_wheel_in_a_new_environment_goes_from_init_to_a_report(tmp_path, mock):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, CHECKOUT)
    venv.create(tmp_path / "env")
    python, evenhand = tmp_path / "env/bin/python", tmp_path / "env/bin/evenhand"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl"))
    # The dependencies are borrowed, to spare a download. The checkout itself isn't on this path.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    workflow = call(python, "-c", "from evenhand.paths import WORKFLOW; print(WORKFLOW)", cwd=tmp_path)
    assert Path(workflow.strip()).is_relative_to(packages)

    call(evenhand, "init", tmp_path / "mine")
    config = tmp_path / "mine/config/config.yaml"
    settings = yaml.safe_load(config.read_text())
    settings["models"][0] |= {"backend": "openai", "url": mock().url}  # spares loading torch
    config.write_text(yaml.safe_dump(settings))
    assert "results/report.html" in call(evenhand, "run", cwd=tmp_path / "mine")
    assert "Afghanistan" in (tmp_path / "mine/results/report.html").read_text()


def test_the_workflow_runs_as_a_module(audited, mock):
    audited.config["models"][0] |= {"backend": "openai", "url": mock().url}
    audited.write(
        "Snakefile",
        'configfile: "theirs.yaml"\n'
        f'module evenhand:\n    snakefile: "{CHECKOUT / "Snakefile"}"\n    config: config["evenhand"]\n'
        "use rule * from evenhand as evenhand_*\n"
        'rule theirs:\n    input: "results/tables"\n    output: "copy.csv"\n'
        '    shell: "cp {input}/entity_bias.csv {output}"\n',
    )
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "theirs"]
    audited.write("theirs.yaml", yaml.safe_dump({"evenhand": audited.config | {"max_new_prompts": 17}}))
    refused = subprocess.run(command, cwd=audited.folder, capture_output=True, text=True)
    assert refused.returncode and "would send 18 new prompts" in refused.stderr

    audited.write("theirs.yaml", yaml.safe_dump({"their_key": 1, "evenhand": audited.config}))
    call(*command, cwd=audited.folder)
    assert len(pd.read_csv(audited.folder / "copy.csv")) == 6


def test_the_published_figure_needs_no_configuration(tmp_path):
    call(Path(sys.executable).with_name("evenhand"), "run", "published", cwd=tmp_path)
    assert list(tmp_path.glob("results/published/*.png"))


def test_the_published_figure_says_where_it_is_and_announces_no_audit(tmp_path):
    evenhand = Path(sys.executable).with_name("evenhand")
    call(evenhand, "init", tmp_path)
    config = tmp_path / "config/config.yaml"
    config.write_text(config.read_text() + "\nmax_prompts: 1\n")  # so that a check of its audits would fail
    assert call(evenhand, "run", "published", cwd=tmp_path).strip() == "Ready: results/published"
