-- One row per in-house run of a benchmark that is far from every verified result like it.
-- Like results are those on its accelerator, or else on any, at up to eight times or an eighth
-- of its count, or else at the nearest.
with configurations as (
    select distinct
        benchmark,
        accelerator,
        variants,
        accelerator_count
    from run_figures
    where benchmark is not null
),

paired as (
    select
        own.benchmark,
        own.accelerator,
        own.accelerator_count,
        verified.least_minutes,
        verified.most_minutes,
        verified.accelerator_count / own.accelerator_count as count_ratio,
        list_has_any(own.variants, verified.variants) as is_same_chip
    from configurations as own
    inner join verified_times as verified on own.benchmark = verified.workload
    qualify
        rank() over (
            partition by own.benchmark, own.accelerator, own.accelerator_count
            order by
                is_same_chip desc,
                if(is_same_chip, greatest(count_ratio, 1 / count_ratio, 8), 0) asc
        ) = 1
),

-- More accelerators may scale perfectly or not at all; fewer are at best somewhat more efficient.
bounds as (
    select
        benchmark,
        accelerator,
        accelerator_count,
        bool_or(is_same_chip) as is_same_chip,
        min(least_minutes * least(count_ratio, count_ratio ** 0.7)) as least_minutes,
        first(
            most_minutes * greatest(count_ratio, 1)
            order by abs(ln(count_ratio)) asc, most_minutes desc
        ) as most_minutes,
        -- A network that has fallen back to sockets can truly cost tenfold. But seconds for
        -- minutes are sixtyfold, and one slow verified result must not hide them.
        first(
            least(15 * most_minutes, greatest(40 * least_minutes, 3 * most_minutes))
            * greatest(count_ratio, 1)
            order by abs(ln(count_ratio)) asc, most_minutes desc
        ) as limit_minutes
    from paired
    group by benchmark, accelerator, accelerator_count
)

select
    runs.run_id,
    format(
        'its {} minutes are {} than verified results on {} suggest for its count ({} minutes)',
        in_words(runs.minutes),
        if(
            runs.minutes < bounds.least_minutes,
            in_words(bounds.least_minutes / runs.minutes) || ' times faster',
            in_words(runs.minutes / bounds.most_minutes) || ' times slower'
        ),
        if(bounds.is_same_chip, 'its accelerator', 'any accelerator'),
        in_words(if(runs.minutes < bounds.least_minutes, bounds.least_minutes, bounds.most_minutes))
    ) as reason
from run_figures as runs
inner join bounds
    on
        runs.benchmark = bounds.benchmark
        and runs.accelerator = bounds.accelerator
        and runs.accelerator_count = bounds.accelerator_count
where
    runs.minutes < bounds.least_minutes / 3
    or (bounds.is_same_chip and runs.minutes > bounds.limit_minutes)
