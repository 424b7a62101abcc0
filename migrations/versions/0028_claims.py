"""Claims, a formula's tests and contrasts, means, examples, and each rater's one measure

A published study gets its measures and its means, without intervals. It has no claims until it is
run again, as the checks behind them cannot be made here.
"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0028"
down_revision = "0027"


_MEASURES = """
    with by_question as (
        select
            study, rater, measure,
            bool_or(problems ~ 'low parse rate|(no|few) expected ratings')
                or bool_and(coalesce(problems, '') ~ 'nearly constant') as is_useless
        from marts.rater_health where generic_type = 'all'
        group by study, rater, measure, dataset, question
    )
    select distinct on (study, rater)
        study, rater, measure,
        case measure
            when 'written' then 'it is the default' else 'it is usable on more questions'
        end as reason
    from by_question
    group by study, rater, measure
    order by study, rater, count(*) filter (where is_useless), measure != 'written'
"""
_MEANS = """
    insert into report.means
        (study, dataset, rater, question, condition, conditions, measure, n, mean, status)
    select
        study, dataset, rater, question, coalesce(condition, ''),
        coalesce(conditions, '{}'), ratings.measure, count(rating), avg(rating), 'ok'
    from marts.ratings
    left join (select distinct study, dataset, condition, conditions from marts.judgments) as levels
        using (study, dataset, condition)
    left join marts.rater_measures using (study, rater)
    where
        rating is not null and ratings.measure = coalesce(rater_measures.measure, 'written')
        and study in (select name from core.studies)
        and (rater = 'human' or (study, question, wording) in (
            select study, question, asked_wording from marts.wordings where is_main
        ))
    group by study, dataset, rater, question, condition, conditions, ratings.measure
"""
_COMMENT = (
    "One row per rater: the one measure that the report''s claims, tables and figures use for it "
    "in the whole study."
)


def upgrade() -> None:
    added = ["claims", "contrasts", "effect_tests", "examples", "means", "rater_measures"]
    for name in (name for name in added if _exists(f"report.{name}")):
        op.execute(f"alter table report.{name} rename to {name}_yours")
    _create_tables()
    if _exists("marts.rater_health"):
        op.execute(f"create table marts.rater_measures as {_MEASURES}")
        op.execute("create index on marts.rater_measures (study)")
        op.execute("create view report.rater_measures as select * from marts.rater_measures")
        op.execute(f"comment on table marts.rater_measures is '{_COMMENT}'")
        op.execute(f"comment on view report.rater_measures is '{_COMMENT}'")
        op.execute(_MEANS)


def _exists(table: str) -> bool:
    return op.get_bind().scalar(sa.text("select to_regclass(:name)"), {"name": table}) is not None


def _create_tables() -> None:
    op.create_table(
        "claims",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater",
            sa.Text(),
            nullable=False,
            comment="A model, human, a group, (all models), or (people and models).",
        ),
        sa.Column(
            "claim",
            sa.Text(),
            nullable=False,
            comment="Its name: a hypothesis's or a finding's, or such as main: context.",
        ),
        sa.Column(
            "measure",
            sa.Text(),
            nullable=False,
            comment="The rater's measure in the study, or what else was measured.",
        ),
        sa.Column(
            "kind",
            sa.Text(),
            nullable=False,
            comment="What it comes from, such as hypothesis, term, paper or finding.",
        ),
        sa.Column(
            "analysis",
            sa.Text(),
            nullable=True,
            comment="The regression or other analysis, if it has one.",
        ),
        sa.Column("term", sa.Text(), nullable=True, comment="The term of that regression."),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "condition",
            sa.Text(),
            nullable=False,
            comment="The condition that it is confined to. Empty if it is of all.",
        ),
        sa.Column(
            "position",
            sa.Integer(),
            nullable=False,
            comment="Its place among the claims of its kind.",
        ),
        sa.Column(
            "title",
            sa.Text(),
            nullable=False,
            comment="What is tested, in words. A hypothesis has its own text.",
        ),
        sa.Column(
            "is_planned",
            sa.Boolean(),
            nullable=False,
            comment="True for hypotheses and findings. The rest is exploratory.",
        ),
        sa.Column(
            "is_headline",
            sa.Boolean(),
            nullable=False,
            comment="Whether it leads the report if nothing was planned.",
        ),
        sa.Column(
            "estimate",
            sa.Double(),
            nullable=True,
            comment="The effect. NULL for a joint test of several differences.",
        ),
        sa.Column(
            "ci_low",
            sa.Double(),
            nullable=True,
            comment="The lower end of its 95% interval, which is not adjusted.",
        ),
        sa.Column("ci_high", sa.Double(), nullable=True, comment="Its upper end."),
        sa.Column(
            "unit",
            sa.Text(),
            nullable=True,
            comment="The unit of the estimate, such as points or log-odds.",
        ),
        sa.Column(
            "p_adjusted",
            sa.Double(),
            nullable=True,
            comment="Its p-value, adjusted for the other tests of its family.",
        ),
        sa.Column(
            "verdict",
            sa.Text(),
            nullable=False,
            comment="supported, contradicted, absent or inconclusive.",
        ),
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive."),
        sa.Column(
            "sentence", sa.Text(), nullable=False, comment="The claim as the report words it."
        ),
        sa.CheckConstraint(
            "(verdict = 'inconclusive') = (reason is not null)", name=op.f("claims_reason_ck")
        ),
        sa.CheckConstraint(
            "abs(estimate) < 'infinity' and abs(ci_low) < 'infinity' and abs(ci_high) < 'infinity' and abs(p_adjusted) < 'infinity'",
            name=op.f("claims_finite_ck"),
        ),
        sa.CheckConstraint(
            "verdict in ('supported', 'contradicted', 'absent', 'inconclusive')",
            name=op.f("claims_verdict_ck"),
        ),
        sa.ForeignKeyConstraint(["study"], ["core.studies.name"], name=op.f("claims_study_fk")),
        sa.PrimaryKeyConstraint("study", "dataset", "rater", "claim", name=op.f("claims_pk")),
        schema="report",
        comment="One row per thing that the report says of a rater, in its measure and main wording.",
    )
    op.create_table(
        "contrasts",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater",
            sa.Text(),
            nullable=False,
            comment="A model, human, (all models), or (people and models).",
        ),
        sa.Column(
            "measure",
            sa.Text(),
            nullable=False,
            comment="written, expected, p_acceptability or slor.",
        ),
        sa.Column("wording", sa.Text(), nullable=False, comment="One of the study's wordings."),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column("analysis", sa.Text(), nullable=False, comment="The regression."),
        sa.Column(
            "term",
            sa.Text(),
            nullable=False,
            comment="The factor or item column whose levels are compared.",
        ),
        sa.Column("level", sa.Text(), nullable=False, comment="The first level."),
        sa.Column("other_level", sa.Text(), nullable=False, comment="The second."),
        sa.Column(
            "within",
            sa.Text(),
            nullable=False,
            comment="Such as domain=social. Empty if it is averaged over all other factors.",
        ),
        sa.Column("n", sa.Integer(), nullable=False, comment="The rows of the fit."),
        sa.Column(
            "estimate",
            sa.Double(),
            nullable=True,
            comment="level minus other_level, in points or else in log-odds.",
        ),
        sa.Column("std_error", sa.Double(), nullable=True, comment="Its standard error."),
        sa.Column(
            "df",
            sa.Double(),
            nullable=True,
            comment="The degrees of freedom of its t test. NULL for a z test.",
        ),
        sa.Column(
            "ci_low",
            sa.Double(),
            nullable=True,
            comment="The lower end of its 95% interval, which is not adjusted.",
        ),
        sa.Column("ci_high", sa.Double(), nullable=True, comment="Its upper end."),
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=True,
            comment="Its two-sided p-value, not adjusted for multiple tests.",
        ),
        sa.Column(
            "p_adjusted",
            sa.Double(),
            nullable=True,
            comment="That by Holm's method, over this term's pairs in within.",
        ),
        sa.Column(
            "effect_size",
            sa.Double(),
            nullable=True,
            comment="d: the estimate over the root of all of the fit's variances.",
        ),
        sa.Column(
            "is_supported",
            sa.Boolean(),
            nullable=True,
            comment="Whether the test is supported, by the rule of claims.",
        ),
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive, if it is."),
        sa.Column(
            "claim",
            sa.Text(),
            nullable=True,
            comment="Its row in report.claims. NULL if the report says nothing of it.",
        ),
        sa.Column(
            "is_usable",
            sa.Boolean(),
            nullable=True,
            comment="False if health names more than a singular fit.",
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (estimate is not null)", name=op.f("contrasts_status_ck")
        ),
        sa.CheckConstraint(
            "abs(estimate) < 'infinity' and abs(std_error) < 'infinity' and abs(df) < 'infinity' and abs(ci_low) < 'infinity' and abs(ci_high) < 'infinity' and abs(p_value) < 'infinity' and abs(p_adjusted) < 'infinity' and abs(effect_size) < 'infinity'",
            name=op.f("contrasts_finite_ck"),
        ),
        sa.ForeignKeyConstraint(["study"], ["core.studies.name"], name=op.f("contrasts_study_fk")),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "measure",
            "wording",
            "generic_type",
            "analysis",
            "term",
            "level",
            "other_level",
            "within",
            name=op.f("contrasts_pk"),
        ),
        schema="report",
        comment="One row per pair of a factor's levels in a formula, averaged over the rest or within a level.",
    )
    op.create_table(
        "effect_tests",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater",
            sa.Text(),
            nullable=False,
            comment="A model, human, (all models), or (people and models).",
        ),
        sa.Column(
            "measure",
            sa.Text(),
            nullable=False,
            comment="written, expected, p_acceptability or slor.",
        ),
        sa.Column("wording", sa.Text(), nullable=False, comment="One of the study's wordings."),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column("analysis", sa.Text(), nullable=False, comment="The regression."),
        sa.Column("term", sa.Text(), nullable=False, comment="Such as context, or context:domain."),
        sa.Column("n", sa.Integer(), nullable=False, comment="The rows of the fit."),
        sa.Column(
            "statistic", sa.Double(), nullable=True, comment="F, or Wald's χ² if df2 is NULL."
        ),
        sa.Column(
            "df1", sa.Integer(), nullable=True, comment="The differences that are tested together."
        ),
        sa.Column(
            "df2", sa.Double(), nullable=True, comment="The denominator's degrees of freedom."
        ),
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=True,
            comment="Its p-value, not adjusted for multiple tests.",
        ),
        sa.Column(
            "p_adjusted",
            sa.Double(),
            nullable=True,
            comment="That by Holm's method, over the terms in all models.",
        ),
        sa.Column(
            "is_supported",
            sa.Boolean(),
            nullable=True,
            comment="Whether the test is supported, by the rule of claims.",
        ),
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive, if it is."),
        sa.Column(
            "claim",
            sa.Text(),
            nullable=True,
            comment="Its row in report.claims. NULL if the report says nothing of it.",
        ),
        sa.Column(
            "is_usable",
            sa.Boolean(),
            nullable=True,
            comment="False if health names more than a singular fit.",
        ),
        sa.Column(
            "fitted_as",
            sa.Text(),
            nullable=True,
            comment="linear, linear on log-odds, logistic or ordered logit.",
        ),
        sa.Column(
            "random_effects",
            sa.Text(),
            nullable=True,
            comment="Those that were fitted, and what errors are clustered by.",
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (statistic is not null)", name=op.f("effect_tests_status_ck")
        ),
        sa.CheckConstraint(
            "abs(statistic) < 'infinity' and abs(df2) < 'infinity' and abs(p_value) < 'infinity' and abs(p_adjusted) < 'infinity'",
            name=op.f("effect_tests_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("effect_tests_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "measure",
            "wording",
            "generic_type",
            "analysis",
            "term",
            name=op.f("effect_tests_pk"),
        ),
        schema="report",
        comment="One row per term of a formula, rater, measure and wording: the term's type III test.",
    )
    op.create_table(
        "examples",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column("question", sa.Text(), nullable=False, comment="The question."),
        sa.Column(
            "condition",
            sa.Text(),
            nullable=False,
            comment="Such as context=exception, rate=10. Empty without factors.",
        ),
        sa.Column("sentence", sa.Text(), nullable=False, comment="The item."),
        sa.Column(
            "system", sa.Text(), nullable=True, comment="The system message, if there is one."
        ),
        sa.Column(
            "shown",
            sa.Text(),
            nullable=True,
            comment="The preamble and the stem, without the instruction on how to answer.",
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (shown is not null)", name=op.f("examples_status_ck")
        ),
        sa.ForeignKeyConstraint(["study"], ["core.studies.name"], name=op.f("examples_study_fk")),
        sa.PrimaryKeyConstraint(
            "study", "dataset", "question", "condition", name=op.f("examples_pk")
        ),
        schema="report",
        comment="One row per question and condition: how it was put to the models, for one item.",
    )
    op.create_table(
        "means",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater", sa.Text(), nullable=False, comment="The model's name in the study, or human."
        ),
        sa.Column("question", sa.Text(), nullable=False, comment="The question."),
        sa.Column(
            "condition",
            sa.Text(),
            nullable=False,
            comment="Such as context=exception, rate=10. Empty without factors.",
        ),
        sa.Column(
            "conditions",
            postgresql.JSONB(astext_type=sa.Text()),
            nullable=False,
            comment="The condition's level of each factor.",
        ),
        sa.Column(
            "measure",
            sa.Text(),
            nullable=False,
            comment="The rater's measure in the study: written or expected.",
        ),
        sa.Column("n", sa.Integer(), nullable=False, comment="The items that have a rating."),
        sa.Column("mean", sa.Double(), nullable=True, comment="The mean of those items' ratings."),
        sa.Column(
            "ci_low",
            sa.Double(),
            nullable=True,
            comment="The lower end of its 95% interval, over items, kinds, properties and participants.",
        ),
        sa.Column("ci_high", sa.Double(), nullable=True, comment="Its upper end."),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint("(status = 'ok') = (mean is not null)", name=op.f("means_status_ck")),
        sa.CheckConstraint(
            "abs(mean) < 'infinity' and abs(ci_low) < 'infinity' and abs(ci_high) < 'infinity'",
            name=op.f("means_finite_ck"),
        ),
        sa.ForeignKeyConstraint(["study"], ["core.studies.name"], name=op.f("means_study_fk")),
        sa.PrimaryKeyConstraint(
            "study", "dataset", "rater", "question", "condition", name=op.f("means_pk")
        ),
        schema="report",
        comment="One row per rater, question and condition: the mean rating, in its measure and main wording.",
    )
