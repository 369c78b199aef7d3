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
        -- An in-house result shows how fast one provider is, so only that one's price fits it.
        -- A term follows the provider's name, as in "aws spot".
        if(results.is_verified, null, coalesce(results.provider, lower(results.system)))
            as own_site,
        coalesce(starts_with(prices.provider || ' ', own_site || ' '), false) as is_own_provider
    from measured_results as results
    inner join result_accelerators as chips on results.result_id = chips.result_id
    inner join stated_prices as prices on list_has_all(prices.variants, chips.variants)
),

fitting as (
    select * from offers
    qualify
        vagueness = min(vagueness) over (partition by result_id, priced_by)
        and is_own_provider = max(is_own_provider) over (partition by result_id)
)

select
    result_id,
    priced_by,
    currency,
    min(cost) as cost
from fitting
group by result_id, priced_by, currency
