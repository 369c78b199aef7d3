-- One row per system that has a result on accelerators.
select distinct
    submitter,
    system,
    accelerator,
    accelerator_count,
    node_count,
    accelerators_per_node,
    network_fabric
from results
where accelerator_count > 0
order by all
