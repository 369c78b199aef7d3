-- One row per reason to read a workload's in-house results with care.
with own as (
    select
        results.*,
        workloads.measure
    from results
    inner join workloads on results.workload = workloads.workload
    where results.source = 'inhouse'
),

uneven as (
    select * from measured_results
    where spread > 0.1 and not to_target
),

other_columns as (
    select
        uneven.workload,
        uneven.result_id,
        unnest(json_keys(runs.other)) as name,
        unnest(json_extract_string(runs.other, '$.*')) as value
    from uneven
    inner join stg_inhouse_runs as runs on uneven.result_id = runs.result_id
),

differing as (
    select
        workload,
        name
    from other_columns
    group by workload, result_id, name
    having count(distinct value) > 1
),

hints as (
    select
        workload,
        ' They differ in ' || array_to_string(list_sort(list(distinct name))[:8], ', ')
        || '; name those that are settings with --map variant=A+B, or --map provider=A.' as hint
    from differing
    group by workload
)

select
    uneven.workload,
    format(
        'Runs that count as repeats differ by over 10% in speed, in {} of its results.{}',
        count(*),
        coalesce(min(hints.hint), '')
    ) as warning,
    'uneven_repeats' as kind
from uneven
left join hints on uneven.workload = hints.workload
group by uneven.workload
union all
select
    workload,
    'It is compared by time, but its runs differ in length; give their throughput,'
    || ' or --set to_target=true if they stopped at one quality.' as warning,
    'uneven_lengths' as kind
from own
where measure = 'minutes' and not to_target
group by workload
having
    coalesce(
        max(epochs) / min(epochs),
        max(steps::double * coalesce(global_batch_size, 1))
        / min(steps::double * coalesce(global_batch_size, 1))
    ) > 1.05
union all
select
    own.workload,
    format('It is compared by {}, which {} of its results lack.', own.measure, count(*)) as warning,
    'missing_measure' as kind
from own
anti join comparable_results on own.result_id = comparable_results.result_id
where own.division is distinct from 'open'
group by own.workload, own.measure
union all
select
    own.workload,
    format(
        'In-house results of fewer than {} runs are plain means, not official scores.',
        min(rules.successes_needed)
    ) as warning,
    'unofficial_score' as kind
from own
inner join result_workloads as rules on own.result_id = rules.result_id
where rules.is_benchmark and not rules.has_official_score
group by own.workload
union all
select distinct
    workload,
    'It is kept apart from the MLPerf benchmark of its name. Times to that benchmark''s target,'
    || ' under its rules, join it with --set is_benchmark=true.' as warning,
    'namesake' as kind
from run_workloads
where is_namesake
union all
select distinct
    own.workload,
    format(
        '{} may be {}; only the specifications that they share are known.',
        matched.accelerator,
        array_to_string(matched.candidates, ' or ')
    ) as warning,
    'vague_accelerator' as kind
from own
inner join result_accelerators as matched on own.result_id = matched.result_id
where matched.variant_count > 1
union all
select distinct
    workload,
    'Its power is far above the cap or TDP of one accelerator. average_power_w is for one;'
    || ' divide that of a node or a job by their number.' as warning,
    'excess_power' as kind
from own
where average_power_w > 1.5 * coalesce(power_cap_w, tdp_w)
union all
select
    named.workload,
    format('It is kept apart from {}; if they are one, spell them alike.', min(other.workload))
        as warning,
    'similar_name' as kind
from workloads as named
inner join workloads as other
    on
        replace(named.workload, '-', '_') = replace(other.workload, '-', '_')
        and named.workload != other.workload
where not (named.is_benchmark or other.is_benchmark)
group by named.workload
union all
select
    workload,
    format(
        'Left out as implausible: {:,} of its runs, such as {}: {}. If they are right,'
        || ' repeat the add or connect that brought them, with --set confirmed=true.',
        count(*),
        min(place_of(file, line)),
        arg_min(implausible, place_of(file, line))
    ) as warning,
    'implausible_runs' as kind
from inhouse_runs
where implausible is not null and confirmed is not true
group by workload
union all
select
    workload,
    format(
        'Two files disagree on {:,} of its runs, such as {}: {} came later than {}, and counts.',
        count(*),
        min(run_id),
        arg_min(file, run_id),
        arg_min(inbox_file(overruled_file), run_id)
    ) as warning,
    'two_versions' as kind
from inhouse_runs
where overruled_file is not null
group by workload
union all
select distinct
    runs.workload,
    'Its base_model is not used. ' || models.problem as warning,
    'unknown_model' as kind
from run_models as runs
inner join model_spellings as models on runs.spelling = models.spelling
where models.problem is not null
