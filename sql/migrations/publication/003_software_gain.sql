-- Lets answers read a publication from before format 3, in which no software gain was measured.
create temp view software_gains as
select
    null::bigint as age_rounds,
    null::double as gain,
    null::double as gain_low,
    null::double as gain_high,
    null::double as gain_spread,
    null::bigint as pair_count,
    null::bigint as accelerator_round_count,
    null::bigint as round_count,
    null::text as from_source
where false;
