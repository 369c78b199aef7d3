-- One row per name in checked prices that several generations share, and that so prices none.
select distinct
    format(
        'The accelerator "{}" is vague: it may be {}. Say which, or it prices none of them.',
        spelling,
        array_to_string(candidates, ' or ')
    ) as message
from price_spellings
where variant_count > len(variants)
order by message
