"""The queries about layouts, power sweeps and logged GPUs."""


def test_layouts_of_the_largest_group_come_first_and_failures_last(published):
    published.check("""
        given parallel_layouts
            layout_id  workload  source   group_id  rank
            lone       w         inhouse  a         1
            failed     w         inhouse  b         -
            slow       w         inhouse  b         2
            swift      w         inhouse  b         1
            public     x         mlperf   c         1
            public     x         mlperf   c         2
        expect queries/layouts $workload=w
            layout_id
            swift
            slow
            failed
            lone
        expect queries/notable_layouts
            layout_id
            swift
            slow
            failed
    """)


def test_levels_of_a_choice_are_ordered_as_numbers(published):
    published.check("""
        given layout_effects
            group_id  choice    level
            g         tensor    16
            g         tensor    2
            g         sharding  zero
            g         sharding  fsdp
            other     tensor    4
        expect queries/layout_effects $group_id=g
            level
            fsdp
            zero
            2
            16
    """)


def test_a_sweeps_setting_is_that_of_its_lever_and_the_highest_comes_first(published):
    published.check("""
        given power_sweeps
            workload  sweep_id  lever        power_cap_w  clock_mhz  energy_saving
            w         a         power_cap_w  200          1000       0.1
            w         a         power_cap_w  400          1400       0
            w         b         clock_mhz    400          900        -
            x         c         clock_mhz    400          700        0
        expect queries/sweeps $workload=w
            setting
            400
            200
            900
    """)


def test_gpus_of_the_newest_run_come_first_but_a_fault_is_more_notable(published):
    published.check("""
        given gpu_health is_straggler=false is_cooling_worse=false is_throttled=false is_lost=false
            run_id   gpu  started_at  is_hot_spot  busy_temp_c  busy_power_w
            faulty   1    2025-01-01  true         90           300
            faulty   0    2025-01-01  false        60           300
            newest   0    2025-03-01  false        60           300
            older    0    2025-02-01  false        60           300
            idle     0    -           false        -            -
        expect queries/gpus
            run_id  gpu
            newest  0
            older   0
            faulty  0
            faulty  1
            idle    0
        expect queries/notable_gpus
            run_id  gpu  place
            faulty  0    1
            faulty  1    1
            newest  0    2
            older   0    3
            idle    0    4
    """)


def test_a_run_is_as_throttled_as_its_worst_gpu(published):
    published.check("""
        given gpu_health
            run_id  result_id  thermal_throttled_share  power_capped_share  busy_clock_mhz
            a       r          0.4                      0                   1000
            a       r          0                        0.2                 1900
            b       -          0.2                      0.6                 1400
            c       other      1                        1                   1
        expect queries/throttling $ids=[r,b] thermal_throttling=0.3 power_capping=0.4
        expect queries/throttling $ids=[r,b] gpu_clock_mhz=1200
    """)
