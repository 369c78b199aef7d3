-- One row per accelerator in the catalog.
select
    name as accelerator,
    source as specification_source,
    * exclude (name, source, priority),
    peak_tflops(bf16_tflops, fp16_tflops) as peak_tflops,
    is_bridge(link_domain) as link_is_bridge
from catalog_accelerators
