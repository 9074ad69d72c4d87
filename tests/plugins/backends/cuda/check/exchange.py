"""Shares GPU memory with PyTorch through DLPack, while the producer's work is still queued."""

import sys

import torch

import keyrail

SIZE = 1 << 24
STEPS = 200


def count_slowly(zeros):
    """Queues far more work than the host takes to queue it."""
    for _ in range(STEPS):
        zeros.add_(1)
    return zeros


def pytorch_reads_ours():
    ours = count_slowly(keyrail.zeros(SIZE, device="cuda"))
    theirs = torch.from_dlpack(ours)
    return theirs.min().item() == STEPS and theirs.data_ptr() == ours.data_ptr()


def we_read_pytorchs():
    theirs = count_slowly(torch.zeros(SIZE, device="cuda"))
    ours = keyrail.from_dlpack(theirs)
    return ours.min().item() == STEPS and theirs.data_ptr() == ours.data_ptr()


def sum_after_letting_go(producer, consumer):
    """The producer would reuse the block at once, if it got it back."""
    total = consumer.zeros(SIZE, device="cuda")
    borrowed = consumer.from_dlpack(producer.ones(SIZE, device="cuda"))
    for _ in range(STEPS):
        total.add_(borrowed)
    del borrowed
    producer.zeros(SIZE, device="cuda")
    return total.min().item() == STEPS


CHECKS = {
    "PyTorch reads ours": pytorch_reads_ours,
    "we read PyTorch's": we_read_pytorchs,
    "PyTorch lets go early": lambda: sum_after_letting_go(keyrail, torch),
    "we let go early": lambda: sum_after_letting_go(torch, keyrail),
}


def main():
    results = []
    for kind, stream in (("default", torch.cuda.default_stream()), ("side", torch.cuda.Stream())):
        for name, check in CHECKS.items():
            with torch.cuda.stream(stream):
                results.append(check())
            print(f"{name}, on its {kind} stream: {'passed' if results[-1] else 'FAILED'}")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
