-- One row per result and provider that has a price for its accelerator: what the job costs there.
-- Instances are paid for whole. A price for a vague name, such as H100, holds for all variants
-- that the provider does not price by name.
with offers as (
    select
        results.result_id,
        prices.provider as priced_by,
        prices.currency,
        len(prices.variants) as vagueness,
        ceil(results.accelerator_count / prices.accelerators_per_instance)
        * prices.price_per_instance_hour * results.job_minutes / 60 as cost,
        results.workload,
        results.accelerator,
        if(results.is_verified, null, coalesce(results.provider, lower(results.system)))
            as own_site,
        -- Either name may go on, as "aws spot" and "lambda labs" do.
        coalesce(
            starts_with(prices.provider || ' ', own_site || ' ')
            or starts_with(own_site || ' ', prices.provider || ' '),
            false
        ) as is_own_provider
    from measured_results as results
    inner join result_accelerators as chips on results.result_id = chips.result_id
    inner join stated_prices as prices on list_has_all(prices.variants, chips.variants)
),

-- An in-house result shows how fast one provider is. It takes another's price only if its own has
-- none, and the other has no such result of its own.
fitting as (
    select * from offers
    qualify
        vagueness = min(vagueness) over (partition by result_id, priced_by)
        and is_own_provider = max(is_own_provider) over (partition by result_id)
        and (
            own_site is null
            or is_own_provider
            = max(is_own_provider) over (partition by workload, accelerator, priced_by)
        )
)

select
    result_id,
    priced_by,
    currency,
    min(cost) as cost
from fitting
group by result_id, priced_by, currency
