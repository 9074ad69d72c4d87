"""Times Keyrail and eager PyTorch in turn on one GPU, by the host's clock, with TF32 off."""

import importlib
import statistics
import subprocess
import time

import cases
import torch

ROUNDS = 7
SECONDS_PER_ROUND = 0.02
BANDWIDTH_TARGET = 0.85
MODEL_TARGETS = {"seeded_resnet18": 0.7, "seeded_minilm": 0.7, "mobilenet_v3": None, "vit": None}


class Timer:
    """Talks to timer.cpp."""

    def __init__(self, process):
        self.process = process

    def ask(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def seconds(self, count):
        self.ask("time", count)
        answer = self.process.stdout.readline()
        if not answer:
            raise RuntimeError("the timer has stopped")
        return float(answer)


def spelled(value):
    if torch.is_tensor(value):
        lists = (
            spelled(list(part)).removeprefix("list ") for part in (value.shape, value.stride())
        )
        return " ".join(("tensor", str(value.dtype).removeprefix("torch."), *lists))
    if isinstance(value, list):
        return " ".join(map(str, ("list", len(value), *value)))
    if isinstance(value, torch.dtype):
        return str(value).replace("torch.", "dtype ")
    return (
        str(value)
        if value is None or isinstance(value, bool)
        else f"{type(value).__name__} {value}"
    )


def pytorch_timer(function, arguments):
    def seconds(count):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            function(*arguments)
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / count

    return seconds


def medians(*sides):
    """Of rounds taken in turn, after a warm-up."""
    for side in sides:
        side(3)
    counts = [max(1, int(SECONDS_PER_ROUND / side(10))) for side in sides]
    rounds = [[side(n) for side, n in zip(sides, counts, strict=True)] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def time_case(timer, case):
    timer.ask("operator", f"aten::{case.operator}", *map(spelled, case.arguments))
    return medians(timer.seconds, pytorch_timer(case.function, case.arguments))


def time_model(timer, name, folder):
    """Each run is waited for, as by a program that needs its result."""
    torch.manual_seed(0)
    definition = importlib.import_module(f"models.{name}").define()
    module = definition.module.eval().cuda()

    def run(*inputs):
        module(*inputs)
        torch.cuda.synchronize()

    timer.ask("model", folder / name / "default.pt2")
    return medians(timer.seconds, pytorch_timer(run, [x.cuda() for x in definition.cases["first"]]))


def report_bandwidths(timer):
    source = cases.randn(cases.ROWS, cases.COLUMNS)
    [seconds] = medians(pytorch_timer(torch.empty_like(source).copy_, [source]))
    bandwidth = 2 * source.nbytes / seconds
    print(f"\nA copy moves {bandwidth / 1e9:.0f} GB/s, read and written. As shares of that:\n")
    print("| Work | Keyrail | PyTorch |\n|---|---|---|")
    for case in cases.memory_bound():
        tensors = [*filter(torch.is_tensor, case.arguments), case.function(*case.arguments)]
        least = sum(tensor.nbytes for tensor in tensors) / bandwidth
        ours, theirs = (least / seconds for seconds in time_case(timer, case))
        missed = f" (misses {BANDWIDTH_TARGET})" if ours < BANDWIDTH_TARGET else ""
        print(f"| {case.name} | {ours:.2f}{missed} | {theirs:.2f} |")


def report_ratio(name, ours, theirs, target):
    ratio = ours / theirs
    verdict = f" ({'meets' if ratio <= target else 'misses'} {target})" if target else ""
    print(f"| {name} | {ours * 1e6:.1f} | {theirs * 1e6:.1f} | {ratio:.2f}{verdict} |")


@torch.inference_mode()
def run(build, device, folder):
    """Times the models that have been exported to `folder`, too. A missed target is no failure."""
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    print(f"\n{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([build / "tests/bin/gpu_timer", device], **pipes) as process:
        timer = Timer(process)
        report_bandwidths(timer)
        print("\n| Work | Keyrail, µs | PyTorch, µs | Ratio |\n|---|---|---|---|")
        for case in cases.others():
            report_ratio(case.name, *time_case(timer, case), case.target)
        for name, target in MODEL_TARGETS.items():
            if (folder / name / "default.pt2").exists():
                report_ratio(name, *time_model(timer, name, folder), target)
    return process.returncode == 0
