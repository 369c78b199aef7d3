-- One row per price in the team's price files, with the accelerators that it holds for.
select
    prices.* replace (names.accelerator as accelerator),
    names.variants,
    names.variant_count > 0 as is_known,
    prices.price_per_instance_hour / prices.accelerators_per_instance as price_per_accelerator_hour
from stated_prices as prices
inner join price_spellings as names on prices.accelerator = names.spelling
