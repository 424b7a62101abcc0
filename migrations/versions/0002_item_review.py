"""Item builds, reviews, participants and their scales"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "item_builds",
        sa.Column("given_id", sa.Uuid(), nullable=False, comment="The item as its file gives it."),
        sa.Column(
            "builder_version",
            sa.SmallInteger(),
            nullable=False,
            comment="The version of the builder's rules and models.",
        ),
        sa.Column(
            "item_id", sa.Uuid(), nullable=False, comment="The item with what it lacked filled in."
        ),
        sa.Column("status", sa.Text(), nullable=False, comment="ok, repaired or rejected."),
        sa.Column("reason", sa.Text(), nullable=True, comment="Why the status is not ok."),
        sa.Column("flag", sa.Text(), nullable=True, comment="What the builder is unsure of."),
        sa.ForeignKeyConstraint(
            ["given_id"], ["core.items.id"], name=op.f("item_builds_given_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["item_id"], ["core.items.id"], name=op.f("item_builds_item_id_fk")
        ),
        sa.PrimaryKeyConstraint("given_id", "builder_version", name=op.f("item_builds_pk")),
        schema="core",
        comment="One row per item that the builder has completed or rejected.",
    )
    op.create_table(
        "review_decisions",
        sa.Column(
            "id",
            sa.Integer(),
            sa.Identity(always=False),
            nullable=False,
            comment="Counts up from 1.",
        ),
        sa.Column("study", sa.Text(), nullable=False, comment="The study that it holds for."),
        sa.Column("given_id", sa.Uuid(), nullable=False, comment="The item as its file gives it."),
        sa.Column("reviewer", sa.Text(), nullable=False, comment="Who decided."),
        sa.Column(
            "role",
            sa.Text(),
            nullable=False,
            comment="reviewer, or adjudicator of the reviewers' disagreement.",
        ),
        sa.Column("decision", sa.Text(), nullable=False, comment="keep, correct or remove."),
        sa.Column(
            "item_id",
            sa.Uuid(),
            nullable=True,
            comment="The item as they want it; NULL to remove it.",
        ),
        sa.Column("note", sa.Text(), nullable=True, comment="Their remark."),
        sa.Column(
            "imported_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When.",
        ),
        sa.CheckConstraint(
            "(decision = 'remove') = (item_id is null)", name=op.f("review_decisions_removal_ck")
        ),
        sa.CheckConstraint(
            "decision in ('keep', 'correct', 'remove')", name=op.f("review_decisions_decision_ck")
        ),
        sa.CheckConstraint(
            "role in ('reviewer', 'adjudicator')", name=op.f("review_decisions_role_ck")
        ),
        sa.ForeignKeyConstraint(
            ["given_id"], ["core.items.id"], name=op.f("review_decisions_given_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["item_id"], ["core.items.id"], name=op.f("review_decisions_item_id_fk")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("review_decisions_pk")),
        schema="core",
        comment="One row per decision of a person about an item. A change of mind adds a row.",
    )
    op.create_index(
        op.f("review_decisions_study_ix"),
        "review_decisions",
        ["study"],
        unique=False,
        schema="core",
    )
    op.add_column(
        "dataset_items",
        sa.Column("flag", sa.Text(), nullable=True, comment="Why a person should look at it."),
        schema="core",
    )
    op.add_column(
        "dataset_items",
        sa.Column(
            "review",
            sa.Text(),
            nullable=True,
            comment="kept, corrected, removed or disputed; NULL if no one has decided.",
        ),
        schema="core",
    )
    op.add_column(
        "datasets",
        sa.Column(
            "citation", sa.Text(), nullable=True, comment="Whom to credit for a named source."
        ),
        schema="core",
    )
    op.alter_column(
        "datasets",
        "source",
        existing_type=sa.TEXT(),
        comment="The named source, or the file that it was first read from.",
        existing_comment="The name of the file that it was first read from.",
        existing_nullable=False,
        schema="core",
    )
    op.add_column(
        "human_ratings",
        sa.Column(
            "position", sa.Integer(), nullable=True, comment="Tells an item's ratings apart."
        ),
        schema="core",
    )
    op.add_column(
        "human_ratings",
        sa.Column(
            "participant",
            sa.Integer(),
            nullable=True,
            comment="Numbered within the data set; NULL for a mean of several.",
        ),
        schema="core",
    )
    op.add_column(
        "human_ratings",
        sa.Column("scale_low", sa.Double(), nullable=True, comment="That scale's lowest answer."),
        schema="core",
    )
    op.add_column(
        "human_ratings",
        sa.Column("scale_high", sa.Double(), nullable=True, comment="That scale's highest answer."),
        schema="core",
    )
    op.alter_column(
        "human_ratings",
        "question_id",
        existing_type=sa.UUID(),
        comment="The question.",
        existing_comment="The question, whose scale the rating is on.",
        existing_nullable=False,
        schema="core",
    )
    op.alter_column(
        "human_ratings",
        "rating",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="The rating, on the scale that it was given on.",
        existing_comment="The rating; from an item file, the mean of its participants'.",
        existing_nullable=False,
        schema="core",
    )
    op.add_column(
        "trials",
        sa.Column(
            "purpose",
            sa.Text(),
            nullable=True,
            comment="rating, or check for the judge's questions about the item itself.",
        ),
        schema="core",
    )

    # Until now, a rating was an item's one mean, on the question's scale.
    op.execute(
        "update core.human_ratings set position = 1, "
        "scale_low = questions.scale_low, scale_high = questions.scale_high "
        "from core.questions where questions.id = question_id"
    )
    op.execute("update core.trials set purpose = 'rating'")
    for column in ("position", "scale_low", "scale_high"):
        op.alter_column("human_ratings", column, nullable=False, schema="core")
    op.alter_column("trials", "purpose", nullable=False, schema="core")
    op.drop_constraint(op.f("human_ratings_pk"), "human_ratings", schema="core")
    op.create_primary_key(
        op.f("human_ratings_pk"),
        "human_ratings",
        ["dataset_id", "item_id", "question_id", "rater_id", "position"],
        schema="core",
    )
    for table, name, condition in [
        ("dataset_items", "review", "review in ('kept', 'corrected', 'removed', 'disputed')"),
        (
            "human_ratings",
            "scale",
            "scale_low < scale_high and rating between scale_low and scale_high",
        ),
        ("trials", "purpose", "purpose in ('rating', 'check')"),
    ]:
        op.create_check_constraint(op.f(f"{table}_{name}_ck"), table, condition, schema="core")
