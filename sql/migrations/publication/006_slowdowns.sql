-- Lets answers read a publication from before format 6, for which no slowdown was looked for.
create temp view slowdowns as
select
    null::text as slowdown_id,
    null::text as kind,
    null::double as speed_loss,
    null::double as speed_loss_low,
    null::timestamp as first_slow_at,
    null::timestamp as found_at,
    null::timestamp as recovered_at
where false;
