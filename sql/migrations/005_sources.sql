-- What any source has read: an item is one round, file or list, under the source's name for it.
create table source_items (
    source varchar not null,
    item varchar not null,
    origin varchar not null,
    location varchar not null,
    stamp varchar not null,
    revision varchar not null,
    read_at timestamp not null
);

create table source_rejections (
    source varchar not null,
    item varchar not null,
    file varchar not null,
    line bigint,
    reason varchar not null
);

insert into source_items select
    'mlperf' as source,
    *
from mlperf_rounds;

insert into source_rejections select
    'mlperf' as source,
    round as item,
    'training_results_v' || round || '/' || path as file,
    line,
    reason
from mlperf_rejections;

drop table mlperf_rounds;
drop table mlperf_rejections;
