-- One row per in-house run and way in which its own figures contradict each other.
with work as (
    select
        run_id,
        minutes,
        unnest(['samples', 'tokens']) as unit,
        unnest([samples_per_second, tokens_per_second]) * minutes * 60 as by_rate,
        unnest([samples, samples * sequence_length]) as by_steps
    from run_figures
    -- The rate of a run with timed steps is of those alone, whatever else its minutes went to.
    where samples is not null and step_time_s is null
),

work_of_a_step as (
    select
        run_id,
        unnest(['samples', 'tokens']) as unit,
        unnest([samples_per_second, tokens_per_second]) * step_time_s as by_rate,
        unnest([1, sequence_length::double]) * global_batch_size as by_batch
    from run_figures
)

select
    run_id,
    format(
        'its time and rate make {} {}, but its steps and global batch make {}',
        in_words(by_rate), unit, in_words(by_steps)
    ) as reason
from work
where
    -- A sequence length is often only the longest, so fewer tokens are no surprise.
    by_rate < by_steps / if(unit = 'tokens', 3, 1.5)
    -- A short run's time is mostly its start, which a steady rate leaves out.
    or by_rate > by_steps * if(minutes * (1 - by_steps / by_rate) > 5, 2.5, 20)
union all
select
    run_id,
    format(
        'its step time and rate make {} {} a step, but its global batch makes {}',
        in_words(by_rate), unit, in_words(by_batch)
    ) as reason
from work_of_a_step
where by_rate not between by_batch / if(unit = 'tokens', 3, 1.5) and by_batch * 1.5
union all
select
    run_id,
    format(
        'its two rates make {} tokens a sample, but its sequence length is {}',
        in_words(tokens_per_second / samples_per_second), in_words(sequence_length)
    ) as reason
from run_figures
where tokens_per_second / samples_per_second / sequence_length not between 1 / 3 and 2.5
union all
select
    run_id,
    format(
        'its nodes or parallel degrees need {} accelerators, but it has {}',
        in_words(greatest(layout_count, node_count)), in_words(accelerator_count)
    ) as reason
from run_figures
where greatest(layout_count, node_count) > accelerator_count
union all
select
    run_id,
    format(
        'its energy and time make {} W an accelerator, but its power is {} W',
        in_words(watts_by_energy), in_words(average_power_w)
    ) as reason
from run_figures
-- The energy may be that of the whole machine.
where watts_by_energy not between average_power_w / 2 and 5 * average_power_w + 1000
