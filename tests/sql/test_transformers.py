"""Which transformer a workload trains, what that makes of its speed, and the evidence."""

from trainrank.sql import read_sql

MODELS = """
    given model_spellings shape=s parameters=5 active_parameters=4
        spelling  sequence_length  base_model  flops_per_token  lora_flops_per_token  problem
        m         2048             M           6e9              4e9                   -
        m         -                M           5e9              3e9                   -
        odd       -                -           -                -                     unknown
"""


def test_a_run_is_of_the_model_that_it_or_its_workload_names(built):
    built.check("""
        given stg_inhouse_runs
            run_id  workload  base_model  parameters  sequence_length  training_task  benchmark
            named   a         m           7000        2048             sft            -
            silent  a         -           -           -                -              -
            sized   my_lora   -           7000        512              -              -
            images  resnet    -           7000        -                -              -
            one     mixed     m           -           -                -              -
            other   mixed     n           -           -                -              -
            which   mixed     -           -           -                -              -
            public  gpt3      m           -           -                -              gpt3
        expect staging/run_models
            run_id  spelling  sequence_length  task
            named   m         2048             sft
            silent  m         2048             sft
            sized   7000      512              lora
            one     m         -                pretrain
            other   n         -                pretrain
    """)


def test_each_model_is_looked_up_once_per_length(built):
    built.check("""
        given catalog_workloads name=gpt3 base_model=m sequence_length=2048
        given catalog_workloads name=resnet
        given run_models
            spelling  sequence_length
            m         2048
            m         -
        expect staging/stated_models
            spelling  sequence_length
            m         2048
            m         -
    """)


def test_a_run_is_held_against_its_peak_and_mfu_alone_is_a_speed(built):
    built.check(MODELS)
    built.check("""
        given accelerator_spellings accelerator=H variants=[H1,H2]
        given catalog_accelerators
            name  bf16_tflops  fp8_tflops
            H1    600          1200
            H2    300          600
    """)
    built.build("staging/accelerator_limits")
    built.check("""
        given run_models spelling=m sequence_length=2048
            run_id   task
            bf16     pretrain
            unsaid   pretrain
            lora     lora
            samples  pretrain
            mfu      pretrain
        given stg_inhouse_runs status=success accelerator=H accelerator_count=2
            run_id   precision  tokens_per_second  samples_per_second  mfu
            bf16     amp_bf16   300000             -                   -
            unsaid   -          300000             -                   -
            lora     bf16       300000             -                   -
            samples  fp8        -                  100                 0.5
            mfu      -          -                  -                   0.5
        expect staging/run_compute
            run_id   tflops  most_tflops  tokens_per_second_by_mfu
            bf16     900     600          -
            unsaid   900     1200         -
            lora     600     600          -
            samples  614.4   1200         -
            mfu      -       1200         100000
    """)
    built.build("staging/run_compute")
    built.check("""
        expect staging/impossible_runs
            run_id  reason
            bf16    'for M its speed makes 900 TFLOPS an accelerator, whose peak is 600'
    """)


def test_a_workloads_model_is_the_known_one_that_most_runs_name(built):
    built.check(MODELS)
    built.check("""
        given catalog_workloads name=bench base_model=m training_task=lora sequence_length=2048
        given run_models task=pretrain
            workload  spelling  sequence_length
            own       m         -
            own       m         -
            own       m         2048
            unknown   odd       -
        expect features/workload_models
            workload  base_model  task      flops_per_token
            bench     M           lora      4e9
            own       M           pretrain  5e9
    """)


def test_a_benchmarks_samples_become_tokens_and_a_share_of_the_peak(built):
    built.check("""
        given workload_models workload=w sequence_length=1000 flops_per_token=1e10
        given scores samples_per_second=100 typical_run_id=r
            result_id
            plain
            fp4
            old
            beyond
            own
        given stg_runs run_id=r
        given result_workloads workload=w
            result_id  is_benchmark
            plain      true
            fp4        true
            old        true
            beyond     true
            own        false
        given stg_results accelerator_count=2
            result_id  precision
            plain      -
            fp4        nvfp4
            old        -
            beyond     -
            own        -
        given result_accelerators
            result_id  bf16_tflops  fp8_tflops  fp4_tflops
            plain      1000         2000        4000
            fp4        1000         2000        4000
            old        1000         -           -
            beyond     100          -           -
        expect features/benchmark_tokens
            result_id  tokens_per_second  mfu
            plain      100000             0.25
            fp4        100000             0.125
            old        100000             0.5
            beyond     100000             -
    """)


def test_published_runs_are_the_repositories_and_mlperfs(built):
    built.check("""
        given accelerator_spellings spelling=h100 accelerator=H100
        given accelerator_spellings spelling=h100 accelerator=other stated_memory_gb=94
        given literature_runs accelerator=h100 publisher=a/b accelerator_count=8
            tokens_per_second_per_accelerator
            10
        given workload_models workload=llm base_model=M
        given comparable_results accelerator=B vendor=V accelerator_count=4 tokens_per_second=100
            source   workload  is_verified
            mlperf   llm       true
            inhouse  llm       false
            mlperf   images    true
        expect features/published_throughput
            publisher              accelerator tokens_per_second tokens_per_second_per_accelerator
            a/b                    H100        80                10
            'MLPerf Training on V' B           100               25
    """)


def test_the_evidence_is_the_successes_on_chips_that_can_be_forecast(built):
    built.check("""
        given accelerators
            accelerator  peak_tflops  memory_gb  memory_bandwidth_gb_s  link_gb_s
            A-40GB       300          40         1500                   600
            A-80GB       300          80         2000                   -
            B-80GB       300          80         2000                   -
            vague        -            80         2000                   -
        expect features/forecast_chips
            accelerator  link_gb_s
            A-40GB       600
            A-80GB       600
            B-80GB       -
    """)
    built.build("features/forecast_chips")
    built.check("""
        given accelerator_spellings accelerator=A variants=[A-40GB,A-80GB]
        given accelerator_spellings accelerator=vague variants=[vague]
        given published_throughput organisation=o source=literature
            path     accelerator  status   task
            kept     A            success  lora
            failed   A            failed   lora
            small    A            success  qlora
            unknown  vague        success  lora
        expect features/throughput_evidence path=kept accelerator=A-80GB is_mlperf=false
    """)


def test_an_anchor_is_the_fastest_of_its_configuration_in_the_forecasts_words(built):
    built.check(MODELS)
    ids = "\n".join(f"            {name}" for name in ("result_id", "fast", "slow", "bare", "fsdp"))
    built.check(f"""
        given forecast_chips accelerator=H
        given forecast_results accelerator=H\n{ids}
        given run_models spelling=m sequence_length=2048 task=sft\n{ids}
        given results workload=w accelerator_count=8
            result_id  precision  tokens_per_second  samples_per_second  sharding
            fast       amp_bf16   800                -                   FULL_SHARD
            slow       bf16       400                -                   SHARD_GRAD_OP
            bare       -          -                  1                   -
            fsdp       fp8        1600               -                   FSDP2
    """)
    built.build("features/modelled_results")
    built.check("""
        expect features/model_anchors
            result_id  precision  sharding  tensor_parallel  tokens_per_second_per_accelerator
            bare       -          -         -                256
            fast       bf16       zero3     1                100
            fsdp       fp8        zero3     1                200
    """)


def test_published_runs_are_counted_by_accelerator_and_likeness(published):
    published.check("""
        given published_throughput accelerator=H
            active_parameters  status
            3000000000         success
            30000000000        success
            3000000000         failed
    """)
    assert published.rows("queries/published_run_counts", parameters=2 * 10**9) == [
        {"accelerator": "H", "run_count": 2, "similar_count": 1}
    ]


def test_an_older_publication_has_no_workload_with_a_model(published):
    published.connection.execute(read_sql("migrations/publication/004_models"))
    assert published.connection.execute("select shape, task from workload_models").fetchall() == []
