"""Participants' ratings, from their files through Postgres and dbt."""

import numpy as np
import pandas as pd
import pytest

from flows.runner.plan import make_plan
from flows.runner.run import run_study
from lake.errors import UserError
from lake.queries import query

pytestmark = pytest.mark.usefixtures("prefect_api")

OWN = """name = "own"
[[datasets]]
name = "mine"
ratings = "answers.csv"
scale = {acceptability = [1, 7], prevalence = [0, 1], cue_validity = [-3, 3]}
build = false
"""


def means(engine, dataset):
    rows = query(engine, "select * from marts.judgments where dataset = %s", [dataset]).records()
    return pd.DataFrame(rows).pivot(index="sentence", columns="question", values="written_rating")


def test_a_users_participants_are_stored_on_their_scale_and_averaged_on_the_questions(
    lake, engine, tmp_path
):
    random = np.random.default_rng(0)
    scales = {"acceptability": (1, 7), "prevalence": (0, 1), "cue_validity": (-3, 3)}
    answers = pd.DataFrame(
        {"participant": f"secret{p}", "sentence": f"Things do {s}.", "question": name, "rating": r}
        for name, ends in scales.items()
        for (p, s), r in np.ndenumerate(random.uniform(*ends, (5, 9)).round(2))
    ).sample(frac=0.9, random_state=0)
    answers.to_csv(tmp_path / "answers.csv", index=False)
    (tmp_path / "own.toml").write_text(OWN)
    run_study(lake, tmp_path / "own.toml")

    wanted = answers.pivot_table("rating", "sentence", "question")
    wanted = wanted.assign(
        acceptability=wanted.acceptability - 4, prevalence=wanted.prevalence * 100
    )
    pd.testing.assert_frame_equal(means(engine, "mine"), wanted, atol=1e-12, rtol=0)
    stored = pd.DataFrame(query(engine, "select * from marts.participant_ratings").records())
    assert sorted(stored.given_rating) == sorted(answers.rating)
    assert sorted(stored.groupby("participant").size()) == sorted(
        answers.participant.value_counts()
    )
    counted = query(engine, "select sum(participants) from marts.judgments").rows
    assert counted == [(len(answers),)]


def test_a_bad_row_stores_nothing_and_an_unused_scale_is_queried(lake, engine, tmp_path, caplog):
    (tmp_path / "own.toml").write_text(OWN.replace("[0, 1]", "[0, 100]").replace("false", "true"))
    good = "participant,sentence,question,rating\na,Cats purr.,prevalence,0.9\n"
    (tmp_path / "answers.csv").write_text(good + "a,Owls hoot.,acceptability,8\n")
    with pytest.raises(UserError, match="row 3, column rating"):
        run_study(lake, tmp_path / "own.toml")
    assert not query(engine, "select from core.items union all select from core.human_ratings").rows
    (tmp_path / "answers.csv").write_text(good)
    make_plan(lake, tmp_path / "own.toml")
    assert "no prevalence rating is above 0.9, but the scale runs to 100" in caplog.text


@pytest.mark.usefixtures("public_data")
@pytest.mark.long
def test_the_public_trial_files_give_the_reference_values(lake, engine, tmp_path):
    sections = (
        f'[[datasets]]\nname = "{s}"\nsource = "{s}"\n' for s in ("tessler2019", "vanparidon2023")
    )
    (tmp_path / "public.toml").write_text('name = "public"\n' + "".join(sections))
    run_study(lake, tmp_path / "public.toml")

    tessler, paridon = means(engine, "tessler2019"), means(engine, "vanparidon2023")
    assert (len(tessler.dropna()), len(paridon.dropna())) == (30, 208)
    assert "Tigers don't eat people." in tessler.index
    correlations = [
        tessler.acceptability.corr(tessler.prevalence),
        paridon.prevalence.corr(paridon.cue_validity),
        paridon.acceptability.corr(paridon.prevalence),
    ]
    assert correlations == pytest.approx([0.7383, 0.2469, 0.8044], abs=5e-5)
    terms = query(
        engine,
        "select estimate, r2 from report.regression_terms where (dataset, analysis, generic_type) "
        "= ('vanparidon2023', 'interaction', 'all') order by estimate desc",
    ).rows
    found = [*(estimate for estimate, _ in terms), terms[0][1]]
    assert found == pytest.approx([0.7671, 0.1253, -0.0159, 0.6621], abs=5e-5)
    people = query(
        engine,
        "select question, max(participants), count(*) filter (where participants < 3) "
        "from marts.judgments where dataset = 'tessler2019' group by 1 order by 1",
    )
    assert people.rows == [("acceptability", 96, 0), ("cue_validity", 40, 2), ("prevalence", 57, 0)]
    ceilings = query(engine, "select ceiling from report.noise_ceilings where generic_type = 'all'")
    assert len(ceilings.rows) == 3 + 4
    assert all(0.6 < ceiling < 1 for (ceiling,) in ceilings.rows)
    cited = query(engine, "select citation, n_rejected from marts.datasets order by dataset").rows
    assert cited[0][0].startswith("Tessler and Goodman")
    assert [rejected for _, rejected in cited] == [0, 0]
