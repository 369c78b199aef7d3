-- One row per provider or submitter that has a result.
select distinct coalesce(provider, submitter) as name
from results
where name is not null
