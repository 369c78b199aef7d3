-- One row per round in the store. A round is known by its suite and its number.
select
    'training' as suite,
    item as round,
    source,
    item,
    origin,
    revision
from mlperf_items
