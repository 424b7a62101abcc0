"""The tables of what was sent to hosted models, paid for or not."""

from sqlalchemy import Boolean, Double, ForeignKey, Integer, Table, Text, Uuid

from lake.tables.base import key, metadata, optional, required, timestamp

requests = Table(
    "requests",
    metadata,
    key("prompt_id", ForeignKey("prompts.id"), "What was asked."),
    key("run_id", ForeignKey("runs.id"), "The run that asked it.", index=True),
    required("attempts", Integer, "How often it was sent, retries included."),
    optional("error", Text, "Why it gave no judgment. NULL if it gave one."),
    optional("finish_reason", Text, "Why the reply ended, in the server's words."),
    optional("served_model", Text, "The model that the server says it ran."),
    optional("fingerprint", Text, "The server's system_fingerprint."),
    optional("prompt_tokens", Integer, "As the server counts them."),
    optional("reply_tokens", Integer, "As the server counts them, thinking included."),
    optional("reasoning_tokens", Integer, "Those spent on thinking, if the server says."),
    optional("coverage", Double, "The probability whose answer top_logprobs settles."),
    timestamp("ended_at", "When it ended."),
    optional("cost", Double, "By the study's prices, if it states any."),
    optional("provider", Text, "Who ran the model, if a router such as OpenRouter says."),
    optional("reasoned", Boolean, "Whether thinking came back, as text or as a count of tokens."),
    comment="One row per prompt that a run sent to a hosted model.",
)

batched_prompts = Table(
    "batched_prompts",
    metadata,
    key("prompt_id", ForeignKey("prompts.id"), "What is asked."),
    required("mark", Uuid, "Our name for the batch, which its metadata holds."),
    optional("batch_id", Text, "The server's name for it, once that is known."),
    required("submitted_by", ForeignKey("runs.id"), "The run that submitted it."),
    comment="One row per prompt in a batch whose replies are not yet stored.",
)
