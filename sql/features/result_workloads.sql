-- One row per result: its workload, with that workload's rules.
-- A benchmark that the catalog lacks is a workload of its own, under the usual rules.
with entries as (
    select
        results.result_id,
        results.source,
        results.log_count,
        results.success_count,
        coalesce(results.workload, workloads.name, results.benchmark) as workload,
        results.benchmark is not null as is_benchmark,
        workloads.*,
        coalesce(workloads.runs_trimmed, 1) as official_trim,
        -- At least one run must be left between those that are dropped.
        greatest(
            results.log_count, workloads.runs_required, 2 * official_trim + 1
        ) as official_count
    from stg_results as results
    left join catalog_workloads as workloads
        on case
            when results.source = 'inhouse' then results.benchmark = workloads.name
            else is_filed_as(workloads, results.benchmark, results.round)  -- noqa: RF02
        end
    qualify row_number() over (partition by results.result_id order by workloads.priority desc) = 1
)

select
    result_id,
    workload,
    is_benchmark,
    name is not null or not is_benchmark as is_known,
    title,
    -- In-house runs that are too few for the official rule are all scored.
    source = 'mlperf'
    or (is_benchmark and success_count >= official_count - official_trim) as has_official_score,
    if(has_official_score, official_trim, 0) as runs_trimmed,
    if(has_official_score, official_count, success_count) as runs_expected,
    official_count - official_trim as successes_needed,
    coalesce(quality_is_loss, false) as quality_is_loss,
    list_prepend('samples_count', samples_from) as counters,
    samples_per_epoch,
    coalesce(epoch_offset, 0) as epoch_offset,
    coalesce(min_samples, 1) as min_samples,
    max_samples
from entries
