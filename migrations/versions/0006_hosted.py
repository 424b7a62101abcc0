"""Hosted models' requests, and models that did not finish"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "requests",
        sa.Column("prompt_id", sa.Uuid(), nullable=False, comment="What was asked."),
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run that asked it."),
        sa.Column(
            "attempts",
            sa.Integer(),
            nullable=False,
            comment="How often it was sent, retries included.",
        ),
        sa.Column(
            "error",
            sa.Text(),
            nullable=True,
            comment="Why it gave no judgment. NULL if it gave one.",
        ),
        sa.Column(
            "finish_reason",
            sa.Text(),
            nullable=True,
            comment="Why the reply ended, in the server's words.",
        ),
        sa.Column(
            "served_model",
            sa.Text(),
            nullable=True,
            comment="The model that the server says it ran.",
        ),
        sa.Column(
            "fingerprint", sa.Text(), nullable=True, comment="The server's system_fingerprint."
        ),
        sa.Column(
            "prompt_tokens", sa.Integer(), nullable=True, comment="As the server counts them."
        ),
        sa.Column(
            "reply_tokens", sa.Integer(), nullable=True, comment="As the server counts them."
        ),
        sa.Column(
            "reasoning_tokens",
            sa.Integer(),
            nullable=True,
            comment="Those spent on thinking, if the server says.",
        ),
        sa.Column(
            "coverage",
            sa.Double(),
            nullable=True,
            comment="The probability whose answer top_logprobs settles.",
        ),
        sa.Column(
            "ended_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it ended.",
        ),
        sa.ForeignKeyConstraint(
            ["prompt_id"], ["core.prompts.id"], name=op.f("requests_prompt_id_fk")
        ),
        sa.ForeignKeyConstraint(["run_id"], ["core.runs.id"], name=op.f("requests_run_id_fk")),
        sa.PrimaryKeyConstraint("prompt_id", "run_id", name=op.f("requests_pk")),
        schema="core",
        comment="One row per prompt that a run sent to a hosted model.",
    )
    op.create_table(
        "run_failures",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("rater", sa.Text(), nullable=False, comment="The study's name for the model."),
        sa.Column("rater_group", sa.Text(), nullable=True, comment="Its group."),
        sa.Column("error", sa.Text(), nullable=False, comment="Why it did not finish."),
        sa.ForeignKeyConstraint(["run_id"], ["core.runs.id"], name=op.f("run_failures_run_id_fk")),
        sa.PrimaryKeyConstraint("run_id", "rater", name=op.f("run_failures_pk")),
        schema="core",
        comment="One row per model that did not finish its part of a run.",
    )
    op.alter_column(
        "raters",
        "backend",
        existing_type=sa.TEXT(),
        comment="How the model is run: local or openai.",
        existing_comment="How the model is run: local.",
        existing_nullable=True,
        schema="core",
    )
    op.alter_column(
        "raters",
        "revision",
        existing_type=sa.TEXT(),
        comment="The Hub's commit, the folder's hash, or the server's address.",
        existing_comment="The Hub's commit, or a hash of the folder's contents.",
        existing_nullable=True,
        schema="core",
    )
