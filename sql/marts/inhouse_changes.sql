-- One row per file and time at which in-house runs were withdrawn, replaced or set apart.
select * replace (inbox_file(file) as file) from inhouse_departures
