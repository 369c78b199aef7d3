-- Rules that several files share.

-- Sorts rounds by number, so that 6.10 follows 6.9.
create temp macro round_order(name) as string_split(name, '.')::integer[];

-- A bare number is a round of training; any other suite's is named as in inference-5.1.
create temp macro round_name(suite, name) as coalesce(nullif(suite, 'training') || '-', '') || name;

create temp macro round_file(name, path) as 'training_results_v' || name || '/' || path;

-- Whether a catalog's workload is the one that a round files under this benchmark's name.
create temp macro is_filed_as(workload, benchmark, filed_in) as
list_contains(coalesce(workload.filed_as, [workload.name]), benchmark)
and round_order(filed_in)
between round_order(coalesce(workload.first_round, filed_in))
and round_order(coalesce(workload.last_round, filed_in));

-- A figure within a sentence.
create temp macro in_words(number) as
format(if(number >= 100 and number < 1e15, '{:,.0f}', '{:.3g}'), number::double);

-- Whether two figures differ by more than the rounding of their arithmetic.
create temp macro differs(a, b) as coalesce(abs(a / b - 1) > 1e-9, a is distinct from b);

-- Nulls are left out, so that an unknown field counts for nothing.
create temp macro stated_json(fields) as json_merge_patch('{}', to_json(fields))::varchar;

create temp macro stable_hash(fields) as left(sha256(stated_json(fields)), 16);

create temp macro inbox_file(path) as 'inbox/' || path;

-- Capped, as no timestamp could hold the longest time that a file may state.
create temp macro after_minutes(moment, minutes) as
moment + to_milliseconds(round(if(minutes > 1e7, 1e7, minutes) * 60000)::bigint);

create temp macro pulled_key(file, line, started_at) as
stable_hash([file, line::varchar, started_at::varchar]);

-- The same for all copies of a training log, whatever they are named; null for any other run.
create temp macro pace_key(step_time_s, timed_steps, final_loss, started_at) as case
    when step_time_s is not null
        then stable_hash([step_time_s, timed_steps, final_loss, epoch(started_at)])
end;

create temp macro place_of(file, line) as concat(file, ', line ' || line);

-- What all spellings of a chip share, as h100 in "NVIDIA H100 80GB HBM3".
create temp macro chip_of(name) as nullif(regexp_extract(lower(name), '[a-z]+\d{2,}'), '');

-- Names count as one if they differ only in their punctuation.
create temp macro name_key(name) as regexp_replace(name, '[-_.]', '', 'g');

-- A workload that is measured by throughput is compared on a job of this many tokens or samples.
create temp macro job_size(measure) as case measure
    when 'tokens_per_second' then 1e9
    when 'samples_per_second' then 1e6
end;

create temp macro job_minutes(measure, minutes, tokens, samples) as case measure
    when 'minutes' then minutes
    else job_size(measure) / 60 / if(measure = 'tokens_per_second', tokens, samples)
end;

-- Accelerators from before BF16 trained in FP16.
create temp macro peak_tflops(bf16, fp16) as coalesce(bf16, fp16);

-- A card's link is as fast on paper as a module's, but joins only two or four.
create temp macro is_bridge(link_domain) as coalesce(link_domain <= 4, false);

-- Where a team ran a job: at a provider, or else on a system of its own.
create temp macro site(provider, system_name) as coalesce(provider, lower(system_name));

-- The lowest precision that a run's spelling names, as in amp_bf16 or mxfp8.
create temp macro plain_precision(spelling) as case
    when regexp_matches(spelling, 'fp4|float4', 'i') then 'fp4'
    when regexp_matches(spelling, 'fp8|float8', 'i') then 'fp8'
    when regexp_matches(spelling, 'bf(loat)?16', 'i') then 'bf16'
    when spelling like '%16%' then 'fp16'
end;

-- The dense peak at such a precision. A chip without FP8 or FP4 uses what it has.
create temp macro peak_at(spelling, half, fp8, fp4) as case plain_precision(spelling)
    when 'fp4' then coalesce(fp4, fp8, half)
    when 'fp8' then coalesce(fp8, half)
    else half
end;
