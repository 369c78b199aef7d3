"""The commands, grouped by the job that they serve, each with an example."""

# Each job's title, with the example of each of its commands. An example starts with its command.
JOBS: dict[str, tuple[str, ...]] = {
    "Plan a training run": (
        "plan --model llama-3.1-8b --tokens 2T --deadline 30d",
        "predict --model llama-3.1-8b --accelerator H100 --count 8,64",
        "model llama-3.1-8b",
        "rank llama2_70b_lora",
        "scaling llama2_70b_lora --accelerator H100",
        "clusters llama2_70b_lora",
    ),
    "Decide what to pay for": (
        "cost --accelerator H100 --count 8 --purchase 250k --rental 3",
        "upgrade llama2_70b_lora --from H100",
        "explain",
    ),
    "Serve a model": ("size --model llama-3.1-70b --load 200",),
    "Connect your runs and prices": (
        "check runs.csv",
        "add train.log --set accelerator=8xH100 --set base_model=llama-3.1-8b",
        "connect prices lambda",
        "withdraw runs.csv",
    ),
    "Diagnose and tune a machine": (
        "record -- torchrun --nproc-per-node 8 train.py",
        "diagnose nvidia-smi.txt",
        "compare cloud-a cloud-b",
        "health",
        "power --slowdown 5%",
        "layouts",
    ),
    "Operate the pipeline": (
        "run --offline",
        "serve --port 4200",
        "status",
        "report",
        'query "from workloads"',
        "rollback",
    ),
}


def command_of(example: str) -> str:
    return example.split()[0]
