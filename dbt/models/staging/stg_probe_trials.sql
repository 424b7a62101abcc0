select
    trials.dataset,
    trials.item_id,
    trials.rater,
    trials.measure,
    trials.frame,
    trials.style,
    trials.quantifier,
    trials.text,
    trials.words,
    trials.unknown_words,
    trials.unigram_log_prob,
    trials.probe_id,
    probes.kind,
    readings.log_prob,
    readings.text_log_prob,
    readings.similarities,
    probes.span_end - probes.span_start as span_tokens,
    coalesce(trials.skip_reason, readings.reason) as reason
from {{ source('core', 'probe_trials') }} as trials
left join {{ source('core', 'probes') }} as probes on trials.probe_id = probes.id
left join {{ source('core', 'readings') }} as readings on trials.probe_id = readings.probe_id
where trials.study = {{ this_study() }}
