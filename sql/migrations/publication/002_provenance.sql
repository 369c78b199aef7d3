-- Lets answers read a publication of format 1: views add the columns that format 2 brought.
create temp view results as select
    *,
    if(source = 'mlperf', 'training', null) as suite,
    if(source = 'inhouse', site(provider, system), null) as site
from trainrank.results;

create temp view inhouse_runs as select
    *,
    site(provider, system) as site
from trainrank.inhouse_runs;

create temp view accelerators as select
    *,
    peak_tflops(bf16_tflops, fp16_tflops) as peak_tflops,
    is_bridge(link_domain) as link_is_bridge
from trainrank.accelerators;

create temp view workloads as select
    *,
    job_size(measure) as job_size
from trainrank.workloads;

create temp view rounds as select
    *,
    'training' as suite
from trainrank.rounds;

create temp view quarantine as select
    *,
    case
        when round is not null then 'mlperf'
        when file glob 'prices*' then 'prices'
        else 'inhouse'
    end as source,
    if(round is not null, 'training', null) as suite
from trainrank.quarantine;

create temp view result_scores as select
    *,
    row_number() over (
        partition by workload, objective
        order by score, job_accelerator_minutes, result_id, priced_by
    ) as position
from trainrank.result_scores;

create temp view prediction_cells as select
    *,
    if(round is null, 'inhouse', 'mlperf') as from_source,
    is_bridge(link_domain) as link_is_bridge
from trainrank.prediction_cells;
