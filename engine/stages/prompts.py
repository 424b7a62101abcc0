"""The stage that puts questions to a model: the judge's checks, and experiments' questions."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from uuid import UUID

from sqlalchemy import Connection

from engine.experiment import Experiment, QuestionSet
from engine.job import Job
from engine.model import PinnedModel
from engine.stage import Planning, Stage, StagePlan, Trial
from engine.stages.labels import read_for
from engine.study.design import Study
from inference.answers.judgments import Judgment
from inference.answers.written import is_in_title_case, without_expected
from ingest.conditions import Script, conditions_of, spelled
from ingest.languages.questions import judge_questions
from lake.records.materials import Dataset
from lake.records.prompts import Prompt, answered, read_by_older_rules, store_readings
from lake.tables import observations, studies

CHECK = "check"
"""The purpose of the judge's questions."""
NOT_IN_THAT_WAVE = "it was not answered before that wave ended"

_TITLE_CASE_UNCOUNTED = "its probabilities were stored without title case, which the model writes"


def rating_questions(study: Study) -> QuestionSet:
    """Return the questions that the study asks, for any experiment that needs them rated."""
    return QuestionSet("rating", study.asked_questions())


def question_sets(study: Study, rater: str, experiments: Iterable[Experiment]) -> list[QuestionSet]:
    """Return what the named model is asked in these experiments, with one set for each purpose."""
    checks = [QuestionSet(CHECK, list(judge_questions().values()))] * (rater == study.file.judge)
    sets = [*checks, *filter(None, (each.questions(study) for each in experiments))]
    return list({each.purpose: each for each in sets}.values())


class PromptStage(Stage):
    """The stage that asks a model each question about each item, in each condition."""

    tables = (observations.prompts, studies.trials)

    def plan(self, planning: Planning) -> StagePlan:
        """Render every prompt, and find those that have no judgment yet."""
        study, model, trials = planning.study, planning.model, list[Trial]()
        sets = question_sets(study, model.section.name, planning.experiments)
        for name, dataset in (planning.datasets | planning.finding_datasets).items():
            for asked, question in ((each, q) for each in sets for q in each.questions):
                is_check = asked.purpose == CHECK  # of the item itself, whatever the design
                if (name in planning.datasets) if is_check else study.is_asked_of(question, name):
                    trials += _trials(model, name, dataset, study.script_for(question, name), asked)
        prompts = {trial.request.id: trial.request for trial in trials if trial.request}
        _read_again(planning, prompts)
        return plan_prompts(planning.connection, study, model, trials, "prompts")

    def compute(self, job: Job, model: PinnedModel, plan: StagePlan) -> None:
        """Have the model's backend answer the missing prompts."""
        model.answer(job, list({str(trial.columns["purpose"]): None for trial in plan.trials}))

    def examples(self, plan: StagePlan) -> Iterator[tuple[str, str]]:
        """Yield the first prompt of each question, wording and condition, with its answers."""
        firsts: dict[tuple[object, ...], Trial] = {}
        for trial in (trial for trial in plan.trials if trial.request):
            firsts.setdefault((trial.columns["question_id"], trial.columns["condition"]), trial)
        return map(_example, firsts.values())


PROMPTS = PromptStage()


def plan_prompts(
    connection: Connection, study: Study, model: PinnedModel, trials: list[Trial], unit: str
) -> StagePlan:
    """Find the trials' prompts that have no judgment yet. A wave that has ended skips those."""
    prompts = {trial.request.id: trial.request for trial in trials if trial.request}
    stored = answered(connection, prompts)
    missing = {key: prompt for key, prompt in prompts.items() if key not in stored}
    if missing and study.file.next_wave(model.section):
        late = missing.keys() - model.earlier_work(study).submitted
        trials = [_too_late(t) if t.request and t.request.id in late else t for t in trials]
        missing = {key: prompt for key, prompt in missing.items() if key not in late}
    tokens = sum(prompt.tokens for prompt in missing.values())
    effort = model.estimate_effort(missing.values())
    return StagePlan.of_trials(unit, trials, missing, tokens, effort)


def _too_late(trial: Trial) -> Trial:
    columns = {**trial.columns, "prompt_id": None}
    return trial._replace(request=None, skip_reason=NOT_IN_THAT_WAVE, columns=columns)


def _trials(
    model: PinnedModel, name: str, dataset: Dataset, script: Script, asked: QuestionSet
) -> Iterator[Trial]:
    question = script.question
    shared = {"question_id": question.id, "purpose": asked.purpose, "wording": question.wording}
    for condition in conditions_of(script.factors):
        # Each item gives its system and user message, or else the reason why it is skipped.
        filled = [e.outcome.skip_reason or script.filled(condition, e) for e in dataset.entries]
        messages = [each for each in filled if not isinstance(each, str)]
        prompts = model.render(question, messages, asked.explanation_tokens)
        for entry, each in zip(dataset.entries, filled, strict=True):
            rendered = each if isinstance(each, str) else next(prompts)
            prompt, reason = (None, rendered) if isinstance(rendered, str) else (rendered, None)
            if prompt and script.labels:
                labels = {"answer_labels": list(script.labels)}
                prompt = replace(prompt, decoding={**prompt.decoding, **labels})
            columns = shared | {"condition": spelled(condition), "prompt_id": prompt and prompt.id}
            yield Trial(name, entry, question.name, prompt, reason, columns)


def _example(trial: Trial) -> tuple[str, str]:
    prompt, columns = trial.request, trial.columns
    about = [columns["purpose"], f"wording {columns['wording']}", columns["condition"]]
    answers = f"the whole numbers from {prompt.scale_low} to {prompt.scale_high}"
    if prompt.answers:
        answers = ", ".join(f"{word} = {value:g}" for word, value in prompt.answers.items())
    text = f"[system] {prompt.system}\n[user] {prompt.text}" if prompt.system else prompt.text
    title = f"{trial.what} ({'; '.join(map(str, filter(None, about)))})"
    return title, f"{text}\nAnswers: {answers}"


def _read_again(planning: Planning, prompts: dict[UUID, Prompt]) -> None:
    """Read the replies that were read by older rules. Nothing is asked again."""
    hosted = "probabilities" in planning.model.lacks
    read, uncounted = {}, []
    for row in read_by_older_rules(planning.connection, prompts):
        prompt = prompts[row["prompt_id"]]
        old = Judgment(**{field.name: row[field.name] for field in fields(Judgment)})
        read[prompt.id] = read_for(prompt, old, hosted=hosted)
        if prompt.answers and (row["read_as"] or 0) < observations.TITLE_CASE_RULES:
            uncounted.append(prompt)
    # A model that writes an answer in title case gives that spelling weight for other items too.
    titled = {_words(prompt) for prompt in uncounted if is_in_title_case(read[prompt.id])}
    for prompt in uncounted:
        if _words(prompt) in titled and not read[prompt.id].expected_reason:
            read[prompt.id] = without_expected(read[prompt.id], _TITLE_CASE_UNCOUNTED)
    if read:
        store_readings(planning.connection, [{"key": k, **vars(new)} for k, new in read.items()])
        planning.connection.commit()


def _words(prompt: Prompt) -> frozenset[str]:
    return frozenset(prompt.answers or ())
