-- One row per way in which a price names its accelerator, for the catalog to look up.
select distinct
    accelerator as spelling,
    null::double as stated_memory_gb,
    null::double as stated_tdp_w
from stated_prices
