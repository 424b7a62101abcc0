"""Read the answers of each two successive waves from a study's marts, and test them for drift."""

from engine.experiment import Frames
from engine.study.design import Study
from experiments.ratings.waves.drift import drift_claims
from lake.publishing.publish import Build
from reporting.wording import listed

_DECIDE_THE_ANSWER = ["id", "base_url", "revision", "reasoning", "extra", "max_reply_tokens"]
_DECIDE_THE_ANSWER += ["top_logprobs", "walk"]


def drift(build: Build, study: Study) -> Frames:
    """Return the claims on each wave against the one before it, if the study has any."""
    other_settings = {}
    for earlier in study.file.models:
        if later := study.file.next_wave(earlier):
            keys = (k for k in _DECIDE_THE_ANSWER if getattr(earlier, k) != getattr(later, k))
            other_settings[later.name] = listed(keys)
    if not other_settings:
        return {}
    return {"claims": drift_claims(build.frame("select * from {0}.int_wave_pairs"), other_settings)}
