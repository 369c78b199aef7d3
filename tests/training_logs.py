"""Writes made-up training logs, each in its framework's wording, with planted figures."""

from datetime import UTC, datetime, timedelta

START = datetime(2025, 5, 6, 7, 8, 9, tzinfo=UTC)
# A first step that compiles, and then a steady 2 s.
TIMES = (30, 3, 2, 2, 2, 2, 2, 2, 2, 2)
H100 = ["accelerator=H100"]
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"


def at(seconds, form="%Y-%m-%d %H:%M:%S"):
    return f"{START + timedelta(seconds=seconds):{form}}"


def timed(times, since, first=1, every=1):
    """Each logged step's number, its time, and the seconds from START at which it ends."""
    for place, seconds in enumerate(times):
        since += seconds * every
        yield first + place * every, seconds, since


def megatron_start(since=0, **changes):
    settings = {"bf16": True, "fp16": False, "fp8": None, "global_batch_size": 64} | {
        "micro_batch_size": 2,
        "seq_length": 1000,
        "tensor_model_parallel_size": 2,
        "pipeline_model_parallel_size": 1,
        "num_layers": 12,
        "hidden_size": 1024,
        "ffn_hidden_size": 4096,
        "num_attention_heads": 16,
        "group_query_attention": False,
        "num_query_groups": 1,
        "vocab_size": 32000,
        "train_iters": 10,
    }
    arguments = "".join(f"  {name} {'.' * 9} {v}\n" for name, v in (settings | changes).items())
    return (
        f"using world size: 8, data-parallel size: 4\n{arguments}"
        f"[after megatron is initialized] datetime: {at(since)} \n"
        f"[before the start of training step] datetime: {at(since + 10)} \n"
    )


def megatron_steps(times=TIMES, since=10, first=1, every=1, batch=64, loss="2.500000E+00"):
    return "".join(
        f" [{at(end)}] iteration {step:8}/      10 | consumed samples: {step * batch:12} |"
        f" elapsed time per iteration (ms): {seconds * 1000:.1f} | learning rate: 1.0E-04 |"
        f" global batch size: {batch:5} | lm loss: {loss} | loss scale: 1.0 |"
        " number of skipped iterations:   0 | number of nan iterations:   0 |\n"
        for step, seconds, end in timed(times, since, first, every)
    )


def megatron():
    return megatron_start() + megatron_steps()


def bridge():
    return (
        "setting number of microbatches to constant 8\n------- Task Configuration -------\n"
        "mixed_precision:\n  bf16: true\n  fp8: null\nmodel:\n  pipeline_model_parallel_size: 1\n"
        "  seq_length: 1000\n  tensor_model_parallel_size: 2\n"
        "train:\n  global_batch_size: 64\n  micro_batch_size: 2\n" + megatron_steps()
    )


def nemo1():
    """Its times are a running mean, and each bar is drawn again with the step before."""
    lines = [
        f"  global_batch_size: 32\n[NeMo I {at(0)} train:5] \n",
        "    ************** Experiment configuration ***********\n",
        "    run:\n      name: trial_7\n    trainer:\n      devices: 4\n      num_nodes: 2\n",
        "      precision: bf16-mixed\n    model:\n      global_batch_size: 64\n",
        "      micro_batch_size: 2\n      tensor_model_parallel_size: 2\n",
        "      encoder_seq_length: 1000\n      fp8: false\n      fp8_hybrid: true\n",
        "      data:\n        validation_ds:\n          global_batch_size: 4\n",
    ]
    for step, _, _ in timed(TIMES, 10, first=0):
        recent = TIMES[max(step - 4, 0) : step + 1]
        bar = (
            f"\rEpoch 0: :  5%|▌  | {step + 1}/10 [00:21<06:46, reduced_train_loss=2.500,"
            f" global_step={step:.3f}, train_step_timing in s={sum(recent) / len(recent):.3f}]"
        )
        lines += [bar, bar]
    return "".join(lines) + "\n"


def nemo2():
    return (
        f"[NeMo I {at(0)} nemo_logging:393] Experiments will be logged at /results\n"
        f"[NeMo I {at(1)} nemo_logging:393] Rank 0 has tensor model parallel group: [0, 1]\n"
        "All distributed processes registered. Starting with 8 processes\n"
        f"[NeMo I {at(10)} utils:5] config=GPTDatasetConfig(random_seed=1, sequence_length=1000)\n"
    ) + "".join(
        f"Training epoch 0, iteration {step}/9 | lr: 1e-05 | global_batch_size: 64 |"
        f" global_step: {step} | reduced_train_loss: 2.5 | train_step_timing in s: {seconds}\n"
        for step, seconds, _ in timed(TIMES, 10, first=0)
    )


def torchtitan(mesh="2-D device mesh with ['dp_shard', 'tp'], [4, 2]", more=""):
    lines = [
        (0, f"Building {mesh}"),
        (1, "CUDA capacity: NVIDIA H100 80GB HBM3 with 79.19GiB memory"),
        (2, f"Model toy 1B size: 1,000,000,000 total parameters\n{more}"),
        (
            9,
            "with local batch size 16, global batch size 64, sequence length 1000, total steps 10 ",
        ),
        *(
            (
                end,
                f"step: {step:2}  loss:  2.5000  memory: 9.00GiB(11%)  tps: {8000 // s:,}  mfu: 1%",
            )
            for step, s, end in timed(TIMES, 10)
        ),
    ]
    return "".join(f"[titan] {at(since)},000 - root - INFO - {text}\n" for since, text in lines)


def maxtext():
    settings = {"adam_b1": 0.9, "dtype": "bfloat16", "global_batch_size_to_train_on": 64} | {
        "hf_access_token": "hunter2",
        "ici_fsdp_parallelism": -1,
        "ici_tensor_parallelism": 2,
        "max_target_length": 1000,
        "per_device_batch_size": 8.0,
    }
    lines = [(0, f"Config param {name}: {value}") for name, value in settings.items()] + [
        (
            end,
            f"completed step: {step}, seconds: {s:.3f}, TFLOP/s/device: 1.000,"
            f" Tokens/s/device: {8000 / s:.3f}, total_weights: 51234, loss: 2.500",
        )
        for step, s, end in timed((30, 0.01, *TIMES[2:]), 10, first=0)
    ]
    return "".join(f"{at(s, 'I%m%d %H:%M:%S.%f')} 1 x.py:4] {text}\n" for s, text in lines)


def nanotron():
    """As its later versions write it: a step's batch is in tokens."""
    config = ["Config(general=GeneralArgs(project='p',", "parallelism=ParallelismArgs(dp=4,"]
    config += ["pp=1,", "tp=2,", "dtype=torch.bfloat16,", "tokens=TokensArgs(sequence_length=1000,"]
    config += ["micro_batch_size=2,", "batch_accumulation_per_replica=8)"]
    lines = [(0, text) for text in config] + [
        (
            end,
            f"iteration: {step} / 10 | consumed_tokens: 64K | time_per_iteration_ms: {s}K |"
            f" tokens_per_sec: {64 / s:.3g}K | tokens_per_sec_per_gpu: {8 / s:.3g}K |"
            " global_batch_size: 64K | grad_norm: 1.2 | lm_loss: 2.5 | lr: 0.0001",
        )
        for step, s, end in timed(TIMES, 10)
    ]
    return "".join(f"{at(s, '%m/%d %H:%M:%S')} [INFO|DP=0|TP=0]: {text}\n" for s, text in lines)


# Each is of 8 accelerators with a tensor parallelism of 2, at 64 × 1,000 tokens in 2 s.
LOGS = (megatron, bridge, nemo1, nemo2, torchtitan, maxtext, nanotron)
