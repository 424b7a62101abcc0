with members as (
    select * from {{ source('core', 'study_raters') }}
    where study = {{ this_study() }}
),

failures as (
    select * from {{ source('core', 'run_failures') }}
    where
        run_id = (
            select max(runs.id) from {{ source('core', 'runs') }} as runs
            where runs.study = {{ this_study() }} and runs.has_plan
        )
),

asked as (
    select
        rater,
        prompt_id,
        reply,
        written_reason
    from {{ ref('stg_trials') }}
    union
    -- A text that a server scored is a request under the id of its probe.
    select
        rater,
        probe_id as prompt_id,
        null as reply,
        null as written_reason
    from {{ source('core', 'score_trials') }}
    where study = {{ this_study() }}
),

-- A request may not say whether the model reasoned, and a server may hide its thinking. Then a
-- thinking tag in the reply tells, or more tokens than the reply could be spelled with.
replies as (
    select
        asked.rater,
        requests.provider,
        case
            when requests.reasoned or requests.reasoning_tokens > 0 then true
            when
                requests.reasoning_tokens is null and requests.coverage is null
                and requests.reply_tokens > octet_length(asked.reply) + 20
                then true
            when requests.reasoned is not null then false
            when asked.reply ~* '[/_][a-z:]{0,20}(think|thought)[a-z]*\|?[]>▷]' then true
            when requests.reasoning_tokens = 0 then false
        end as reasoned
    from asked
    inner join {{ source('core', 'requests') }} as requests on asked.prompt_id = requests.prompt_id
    where requests.error is null and asked.written_reason is distinct from 'refusal'
),

shown as (
    select
        rater,
        string_agg(distinct provider, ', ') as providers,
        count(distinct provider) as n_providers,
        count(*) filter (where reasoned) as n_reasoned,
        count(*) filter (where not reasoned) as n_not_reasoned
    from replies
    group by rater
),

used as (
    select
        asked.rater,
        string_agg(distinct requests.served_model, ', ') filter (
            where requests.error is null
        ) as served_models,
        string_agg(distinct requests.served_model, ', ') filter (
            where requests.error is null
            and {{ is_another_model('requests.served_model', 'raters.model') }}
        ) as other_models,
        sum(requests.attempts) as requests,
        sum(requests.prompt_tokens) as prompt_tokens,
        sum(requests.reply_tokens) as reply_tokens
    from asked
    inner join {{ source('core', 'requests') }} as requests on asked.prompt_id = requests.prompt_id
    inner join members on asked.rater = members.rater
    inner join {{ source('core', 'raters') }} as raters on members.rater_id = raters.id
    group by asked.rater
)

select
    {{ this_study() }}::text as study,
    raters.backend,
    raters.model,
    raters.revision,
    raters.dtype,
    raters.quantize,
    used.served_models,
    used.requests,
    used.prompt_tokens,
    used.reply_tokens,
    failures.error,
    coalesce(members.rater, failures.rater) as rater,
    coalesce(members.rater_group, failures.rater_group) as rater_group,
    case
        when members.rater is null then 'not available'
        when failures.rater is not null then 'unfinished'
        when used.other_models is not null then 'served by another model'
        else 'ok'
    end as status,
    used.other_models,
    shown.providers,
    shown.n_providers,
    shown.n_reasoned,
    shown.n_not_reasoned
from members
full join failures on members.rater = failures.rater
left join {{ source('core', 'raters') }} as raters on members.rater_id = raters.id
left join used on members.rater = used.rater
left join shown on members.rater = shown.rater
