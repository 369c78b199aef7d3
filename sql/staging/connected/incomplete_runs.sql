-- One row per pulled run whose hardware no source tells, with what to do about it.
select
    file,
    line,
    format(
        '{} {} missing: connect it again with --set {} or --map {}=COLUMN, or {}',
        array_to_string(lacking, ' and '),
        if(len(lacking) = 1, 'is', 'are'),
        case lacking
            when ['accelerator'] then 'accelerator=H100'
            when ['accelerator_count'] then 'accelerator_count=8'
            else 'accelerator=8xH100'
        end,
        lacking[1],
        case
            when job_id is null then 'log its SLURM_JOB_ID'
            when job_state is null then format('connect the Slurm that ran job {}', job_id)
            else format('log it, as job {} has other runs too or does not tell', job_id)
        end
    ) as reason
from completed_runs
where lacking is not null
