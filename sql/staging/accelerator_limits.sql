-- One row per accelerator as it is named, with the most that any of its variants can draw and do.
-- So a vague name gets the benefit of the doubt.
select
    matched.accelerator,
    any_value(matched.variants) as variants,
    max(listed.tdp_w) as tdp_w,
    max(peak_tflops(listed.bf16_tflops, listed.fp16_tflops)) as half_tflops,
    max(listed.fp8_tflops) as fp8_tflops,
    max(listed.fp4_tflops) as fp4_tflops
from accelerator_spellings as matched
left join catalog_accelerators as listed on list_contains(matched.variants, listed.name)
group by matched.accelerator
