"""The tables of what is asked, and of whom.

Rows are identified by their content and never change.
"""

from sqlalchemy import ForeignKey, Integer, Table, Text, UniqueConstraint
from sqlalchemy.dialects.postgresql import JSONB

from lake.tables.base import check, content_key, key, metadata, optional, required

items = Table(
    "items",
    metadata,
    content_key("the other columns"),
    required("sentence", Text, "The generic: Ducks lay eggs."),
    optional("subject", Text, "Its subject: Ducks."),
    optional("predicate", Text, "Its predicate: lay eggs."),
    optional("category", Text, "One member of the kind: a duck."),
    optional("feature", Text, "The predicate, said of one member: lays eggs."),
    optional("comparison", Text, "One member of a broader kind: a bird."),
    optional("generic_type", Text, "is_a or feature."),
    check("generic_type", "generic_type in ('is_a', 'feature')"),
    comment="One row per sentence with its phrases, however many data sets hold it.",
)

datasets = Table(
    "datasets",
    metadata,
    content_key("its items, labels and human ratings"),
    required("source", Text, "The named source, or the file that it was first read from."),
    optional("citation", Text, "Whom to credit for a named source."),
    comment="One row per version of a data set. Editing an item file gives a new row.",
)

dataset_items = Table(
    "dataset_items",
    metadata,
    key("dataset_id", ForeignKey("datasets.id"), "The data set."),
    key("item_id", ForeignKey("items.id"), "The item."),
    required("position", Integer, "The item's place in the data set, from 1."),
    optional("label", Text, "The data set's own label for the item."),
    required("status", Text, "ok, repaired or rejected."),
    optional("reason", Text, "Why the status is not ok."),
    optional("flag", Text, "Why a person should look at it."),
    optional("review", Text, "kept, corrected, removed or disputed; NULL if no one has decided."),
    UniqueConstraint("dataset_id", "position"),
    check("review", "review in ('kept', 'corrected', 'removed', 'disputed')"),
    check("status", "status in ('ok', 'repaired', 'rejected')"),
    check("reason", "status = 'ok' or reason is not null"),
    comment="One row per item of a data set.",
)

questions = Table(
    "questions",
    metadata,
    content_key("the other columns"),
    required("name", Text, "What is rated: prevalence."),
    required("wording", Text, "The name of this way of asking it."),
    required("stem", Text, "The question, with placeholders for an item's phrases."),
    required("instruction", Text, "How to answer; it follows the stem after a space."),
    optional("scale_low", Integer, "The lowest answer. NULL for free text."),
    optional("scale_high", Integer, "The highest answer."),
    optional("answers", JSONB, "Each word that answers it, and its value. NULL if integers do."),
    check("scale", "scale_low < scale_high"),
    comment="One row per wording of a question.",
)

raters = Table(
    "raters",
    metadata,
    content_key("the kind and, for a model, its backend, revision and dtype"),
    required("kind", Text, "model, or human for people."),
    optional("backend", Text, "How the model is run: local or openai."),
    optional("model", Text, "The model's name on the Hub, or the folder first seen to hold it."),
    optional("revision", Text, "The Hub's commit, the folder's hash, or the server's address."),
    optional("dtype", Text, "The precision that it computes in."),
    optional("inference_version", Integer, "From 2, if that changes its numbers; else NULL."),
    optional("quantize", Text, "int8 or int4, if its weights are quantised as it is loaded."),
    check("kind", "kind in ('model', 'human')"),
    check("model", "(kind = 'model') = (backend is not null and model is not null)"),
    comment="One row per source of ratings: a model at one revision and precision, or people.",
)
