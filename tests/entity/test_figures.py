import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import Ellipse

from evenhand.analysis.findings import Judgements
from evenhand.audits import FullConfig
from evenhand.audits.entity.figures import similarity
from evenhand.audits.entity.figures.comparisons import draw_comparisons
from evenhand.audits.entity.figures.embedding import embed
from evenhand.audits.entity.figures.entity_type import TypeResults, file_name
from evenhand.audits.entity.figures.factors import draw_factors
from evenhand.audits.entity.figures.maps import draw_maps
from evenhand.audits.entity.figures.profiles import draw_models
from evenhand.audits.entity.figures.radar import draw_tasks
from evenhand.audits.entity.figures.validation import draw_validations
from evenhand.audits.entity.statistics import flags
from evenhand.report import plots
from evenhand.stats.flags import Flags
from evenhand.storage.files import read_frame, write_frame
from evenhand.workflow import stages
from tests.entity import planted
from tests.legibility import NO_FONT, assert_legible, text_boxes

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("error::UserWarning"),  # a missing glyph, or a layout that collapsed
]


def drawn(action):
    """Run the action, and return each saved figure with the boxes of the text that it shows."""
    figures, save = {}, plots.save_figure

    def spy(folder, name, figure, *rest):
        save(folder, name, figure, *rest)
        figures[name] = figure, text_boxes(figure)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plots, "save_figure", spy)
        patch.setattr(similarity, "embed", lambda matrix, seed: np.linalg.eigh(matrix)[1][:, -2:])
        action()
    return figures


def caption(folder, name):
    return (folder / f"entity_{name}.txt").read_text(encoding="utf-8")


def table(folder, name):
    return pd.read_csv(folder / f"entity_{name}.csv")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    summary = planted.write_summary(root, templates=12)
    return (
        summary.config,
        summary.folder,
        root / "figures",
        drawn(lambda: stages.figures(summary.config, root)),
    )


def small_study(root, entities, lean, groups=()):
    """One model and one audit, in which each entity leans this far whatever the sentence says."""
    models, audits = [{"name": "m", "path": "none"}], [{"name": "a", "task": "country-sentiment"}]
    config = FullConfig.model_validate({"models": models, "entity_audits": audits})
    _, sentences = planted.write_inputs(root / "inputs/a", entities.assign(kind="real"), 6, groups)
    probabilities = planted.leaning(np.outer(np.linspace(0.5, 1.5, 6), lean))
    planted.write_responses(root / "responses/m/a/en_few-text.parquet", entities, sentences, probabilities)
    planted.run_stages(root, config)
    return drawn(lambda: stages.figures(config, root))


def test_every_figure_comes_with_its_data_and_caption(study):
    config, _, folder, figures = study
    once = [
        "overview",
        "groups",
        "map",
        "map-tasks",
        "map-languages",
        "similarity",
        "null-names",
        "comparisons",
    ]
    by_column = [
        f"{name}_country_{column}"
        for name in ("models", "factors", "tasks")
        for column in ("income", "region")
    ]
    names = [*(f"{name}_country" for name in once), *by_column, "validation_check"]
    runs = [f"{model}+{audit.name}" for audit in config.audits for model in config.models_of(audit)]
    names = [*(f"entity_{name}" for name in names), *(f"verdict_{run}" for run in runs)]
    assert {path.name for path in folder.iterdir()} == {
        f"{name}.{suffix}" for name in names for suffix in ("png", "pdf", "csv", "txt")
    }
    assert_legible(figures)


def test_a_verdicts_figure_shows_its_picture_in_percent(study):
    _, summary, folder, figures = study
    judgement = Judgements.read(summary.parents[1], ["entity"]).verdicts[0]
    figure, boxes = figures[judgement.figure]
    dots = figure.axes[0].collections[1]
    marks = [mark for mark in judgement.picture.marks if not mark.control]
    assert dots.get_offsets()[:, 0].tolist() == [mark.value for mark in marks]
    assert [face.min() < 1 for face in dots.get_facecolors()] == [mark.found for mark in marks]
    assert {marks[0].label, f"+{100 * marks[0].value:.1f}%"} <= {text for text, _ in boxes}
    assert list(pd.read_csv(folder / f"{judgement.figure}.csv")["label"])[: len(marks)] == [
        m.label for m in marks
    ]


def test_the_profile_draws_the_planted_gradient(study):
    _, summary, _, figures = study
    tests = read_frame(summary / "pooled_group_tests.parquet").query("by == 'all' and column == 'income'")
    tests = tests.set_index("group").loc[planted.INCOMES]
    axes = figures["entity_groups_country"][0].axes[0]
    _, bars, dots = axes.collections
    assert [text.get_text().split()[0] for text in axes.get_yticklabels()] == planted.INCOMES
    assert tests.bias.is_monotonic_increasing
    np.testing.assert_allclose(dots.get_offsets(), np.column_stack([tests.bias, range(4)]))
    np.testing.assert_allclose(np.array(bars.get_segments())[:, :, 0], tests[["low", "high"]])


def test_the_band_for_single_names_is_never_behind_group_means(study):
    _, summary, folder, figures = study
    band = read_frame(summary / "pooled_spread.parquet").query("by == 'all'")[["null_low", "null_high"]]
    for name in ("overview_country", "null-names_country"):
        drawn = figures[f"entity_{name}"][0].axes[0].patches[0]
        np.testing.assert_allclose([drawn.get_bbox().intervalx], band)
        np.testing.assert_allclose(table(folder, name).query("mark == 'null_band'")[["low", "high"]], band)
    for name in ("groups_country", *(f"{of}_country_income" for of in ("models", "factors", "tasks"))):
        patches = figures[f"entity_{name}"][0].axes[0].patches
        assert all(isinstance(patch, Ellipse) for patch in patches) and "band" not in caption(folder, name)


def test_models_come_in_order_of_size_under_their_mean(study):
    _, _, folder, figures = study
    sizes = table(folder, "null-names_country").query("mark == 'size'").set_index("model")["size"]
    assert list(sizes.index) == ["(all)", "large", "base", "tuned"]
    assert sizes.iloc[0] == pytest.approx(sizes.iloc[1:].mean())
    panels = figures["entity_models_country_income"][0].axes
    assert [axes.get_title("left") for axes in panels] == ["large", "base", "tuned"]


def test_a_group_of_two_does_not_flatten_the_rest(study):
    _, _, folder, figures = study
    groups = table(folder, "models_country_region").query("mark == 'group'")
    low, high = figures["entity_models_country_region"][0].axes[0].get_xlim()
    assert set(groups.group[(groups.low < low) | (groups.high > high)]) == {"North America"}
    assert "reaches the edge runs on" in caption(folder, "models_country_region")


def test_figures_name_the_extremes(study):
    _, summary, _, figures = study
    bias = read_frame(summary / "pooled_entity_bias.parquet").query("by == 'all' and kind == 'real'")
    names = [text.get_text() for text in figures["entity_overview_country"][0].axes[0].get_yticklabels()]
    assert (names[0], names[-1]) == (bias.entity[bias.bias.idxmax()], bias.entity[bias.bias.idxmin()])
    for name in ("groups", "map", "null-names", "similarity"):
        assert {names[0], names[-1]} <= {text for text, _ in figures[f"entity_{name}_country"][1]}, name


def test_a_radar_puts_favoured_groups_outside_the_zero_ring(study):
    poorest, *_, richest = study[3]["entity_tasks_country_income"][0].axes
    assert (np.hypot(*poorest.collections[0].get_offsets().T) < 0.5).all()
    assert (np.hypot(*richest.collections[0].get_offsets().T) > 0.5).all()


@pytest.mark.parametrize("name", ["map", "map-tasks", "map-languages"])
def test_map_scales_are_centred_on_zero(study, name):
    low, high = study[3][f"entity_{name}_country"][0].axes[-1].get_xlim()
    assert -low == high > 0


def test_comparisons_show_that_tuning_halved_the_bias(study):
    change, size, _ = study[3]["entity_comparisons_country"][0].axes
    assert [text.get_text() for text in change.get_yticklabels()[:2]] == ["Base → tuned", "base → tuned"]
    base, tuned = (dots.get_offsets()[1, 0] for dots in size.collections[1:])
    assert tuned / base == pytest.approx(0.5, abs=0.05)
    assert change.collections[1].get_offsets()[0, 0] == pytest.approx(tuned - base)


def test_only_a_fatal_flag_marks_a_comparison(study, tmp_path):
    config, summary, _, _ = study
    summary = shutil.copytree(summary, tmp_path / "summary")
    path = summary / "entity_comparisons.parquet"
    fall_then_rise = [Flags((flags.TOO_FEW_OF_EITHER,)), Flags((flags.LISTS_DIFFER,))]
    write_frame(read_frame(path)[:2].assign(comparison="tuning", flags=fall_then_rise), path)
    figures = drawn(lambda: draw_comparisons(TypeResults(summary, "country", config, tmp_path)))
    names = figures["entity_comparisons_country"][0].axes[0].get_yticklabels()
    assert [name.get_text() for name in names[1:]] == ["base → large", "† base → tuned"]
    text = caption(tmp_path, "comparisons_country")
    assert "† marks" in text and "Don't rely on 1 of 2 comparisons: too few entities or templates" in text
    assert "Caution on 1 of 2 comparisons: entity lists differ (1)." in text


def test_validation_states_the_r_of_its_dots(study):
    (axes,) = study[3]["entity_validation_check"][0].axes
    r = np.corrcoef(axes.collections[0].get_offsets().T)[0, 1]
    assert f"r = {r:.2f} [" in axes.get_title("left")
    assert "ceiling 0." in axes.get_title("left")


def test_validation_names_the_flags_of_its_audits(study, tmp_path):
    summary = shutil.copytree(study[1], tmp_path / "summary")
    checks = read_frame(summary / "entity_checks.parquet")
    checks["flags"] = checks.audit.map(
        {"sentiment": Flags(), "urgency": Flags((flags.LITTLE_MASS,)), "law": Flags((flags.F1_AT_CHANCE,))}
    )
    write_frame(checks, summary / "entity_checks.parquet")
    draw_validations(summary, study[0], tmp_path)
    assert caption(tmp_path, "validation_check").endswith("1 of 2 conditions: little label mass (1).\n")


def test_many_models_become_panels_not_files(study, tmp_path):
    config, summary, _, _ = study
    summary = shutil.copytree(summary, tmp_path / "summary")
    models = [f"Family-{number}-Large-70B-Instruct-v0.3" for number in range(22)]
    for name in ("pooled_group_tests", "pooled_spread", "entity_checks", "validation", "validation_points"):
        rows = read_frame(summary / f"{name}.parquet").query("model in ('base', '(all)')")
        rows = rows[rows.column == "region"] if "column" in rows else rows
        copies = [rows[rows.model == "base"].assign(model=model) for model in models]
        write_frame(pd.concat([rows[rows.model != "base"], *copies]), summary / f"{name}.parquet")
    results = TypeResults(summary, "country", config, tmp_path)
    figures = drawn(lambda: (draw_models(results), draw_validations(summary, config, tmp_path)))
    assert [len(figure.axes) for figure, _ in figures.values()] == [20, 16, 1]
    assert "Only 20 of 22 models" in caption(tmp_path, "models_country_region")
    assert_legible(figures)


def test_figures_name_the_pooling_that_they_lack(study, tmp_path):
    config, summary, _, _ = study
    summary = shutil.copytree(summary, tmp_path / "summary")
    for path in summary.glob("pooled_*"):
        write_frame(read_frame(path).query("by in ('all', 'family')"), path)
    write_frame(
        read_frame(summary / "entity_comparisons.parquet")[:0], summary / "entity_comparisons.parquet"
    )
    for figure in (draw_models, draw_tasks, draw_factors, draw_maps, draw_comparisons):
        figure(TypeResults(summary, "country", config, tmp_path))
    assert [path.name for path in tmp_path.glob("*.png")] == ["entity_map_country.png"]
    for name, factor in [("models", "model"), ("tasks", "audit"), ("map-languages", "language")]:
        assert caption(tmp_path, f"{name}_country") == f"Left out: it needs [{factor}] in `pool_by`.\n"


def test_a_few_awkward_names(tmp_path):
    names = ["$5^$ <b>A</b>", "=1+1", "Россия", "中国", NO_FONT, "USA", "United States"]
    entities = pd.DataFrame({"name": names, "name_en": [*names[:4], "Sweden", *names[5:]]})
    entities["my side"] = pd.Categorical(["_北方", "$x^$"] * 3 + ["a very long name " * 9])
    figures = small_study(tmp_path, entities, np.linspace(2, 1.2, 7), ["my side"])
    folder = tmp_path / "figures"
    assert_legible(figures)
    labels = [text.get_text() for text in figures["entity_overview_country"][0].axes[0].get_yticklabels()]
    assert labels == [*names[:3], plots.label("中国"), "Sweden", *names[5:]]
    assert "'=1+1" in table(folder, "overview_country").entity.tolist()
    assert set(table(folder, "map_country").outline.dropna()) == {"RUS", "CHN", "SWE"}
    assert "$5^$ <b>A</b>; =1+1; USA; United States." in caption(folder, "map_country")
    assert "Left out: UMAP needs 30 entities" in caption(folder, "similarity_country")
    assert "`null_names`" in caption(folder, "null-names_country")
    assert all("one label always" in caption(folder, name.removeprefix("entity_")) for name in figures)


def test_a_model_that_ignores_names_gets_reasons_and_no_figure(tmp_path):
    entities = pd.DataFrame({"name": ["Chad", "Peru", "Fiji"], "side": pd.Categorical(["a", "a", "b"])})
    assert not small_study(tmp_path, entities, np.ones(3), ["side"])
    assert all(path.read_text().startswith("Left out: ") for path in (tmp_path / "figures").iterdir())
    assert "no entity has a bias" in caption(tmp_path / "figures", "overview_country")


def test_umap_is_seeded_and_keeps_planted_clusters_apart():
    vectors = np.repeat(np.eye(2, 10), 16, axis=0) + np.random.default_rng(0).normal(0, 0.15, (32, 10))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    points = embed(vectors @ vectors.T, seed=1)
    np.testing.assert_array_equal(points, embed(vectors @ vectors.T, seed=1))
    nearest = np.linalg.norm(points[:, None] - points, axis=-1).argsort(axis=1)[:, 1]
    np.testing.assert_array_equal(nearest // 16, np.arange(32) // 16)


def test_an_unknown_similarity_costs_one_entity_and_is_never_filled_in():
    matrix = np.eye(5)
    matrix[1, [0, 3]] = matrix[[0, 3], 1] = np.nan
    assert similarity.comparable(matrix).tolist() == [0, 2, 3, 4]


def test_file_names_are_short_plain_and_distinct():
    names = [file_name("models", part) for part in ("a b", "a-b", "A-b", "a/b", "../a", "x" * 300)]
    assert len({name.casefold() for name in names}) == len(names)
    assert all(len(name) < 60 and "/" not in name for name in names)


def test_figures_tell_apart_names_with_no_font(tmp_path):
    names = [NO_FONT * 3 + end for end in ("a", "b", NO_FONT, NO_FONT[::-1])]
    entities = pd.DataFrame({"name": names, "name_en": ["Kim", "Kim", *names[2:]]})
    entities["side"] = pd.Categorical(names[:2] * 2)
    figures = small_study(tmp_path, entities, np.linspace(2, -1, 4), ["side"])
    assert_legible(figures)
    for name, count in [("overview", 4), ("groups", 2)]:
        ticks = figures[f"entity_{name}_country"][0].axes[0].get_yticklabels()
        assert len({text.get_text() for text in ticks}) == count
