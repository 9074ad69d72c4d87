"""The GIL, threads, forks and the end of the process."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import keyrail


@pytest.mark.parametrize("kind", ["operator", "model"])
def test_another_thread_runs_during_a_long_call(kind, fixtures):
    model, x = keyrail.load(fixtures / "pt2/convnet.pt2"), keyrail.ones(512, 512)
    inputs = model.forward.sample_inputs()
    call = (lambda: x @ x) if kind == "operator" else (lambda: model(*inputs))
    call()
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    # Now the other thread gets the GIL only if this one gives it up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(call() is not None and ran for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_share_tensors_and_a_model(fixtures):
    model = keyrail.load(fixtures / "pt2/mlp.pt2", threads=1)
    (x,) = model.forward.sample_inputs()
    expected = [model(x * scale).tolist() for scale in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda scale: model(x * scale).tolist(), range(40))) == expected


def test_the_number_of_threads_belongs_to_a_thread():
    before = keyrail.get_num_threads()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(keyrail.set_num_threads, before + 1).result()
        assert pool.submit(keyrail.get_num_threads).result() == before + 1
    assert keyrail.get_num_threads() == before


def test_a_forked_child_computes_after_its_parent_used_threads(run_script):
    source = """
        import multiprocessing, keyrail
        def work(scale):
            x = keyrail.ones(512, 512) * scale
            return (x @ x)[0, :1] + x.exp().sum() * 0
        work(1)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print([result.item() for result in pool.map(work, [1, 2])])
    """
    assert run_script(source, OMP_NUM_THREADS="2").stdout == "[512.0, 2048.0]\n"


@pytest.mark.parametrize("within", ["contextlib.nullcontext()", "PassOn()"])
def test_the_process_ends_cleanly_while_a_daemon_thread_computes(run_script, within):
    run_script(f"""
        import contextlib, threading, keyrail, numpy
        class PassOn(keyrail.DispatchMode):
            def __keyrail_dispatch__(self, func, types, args, kwargs):
                return func(*args, **kwargs)
        x, busy = keyrail.from_numpy(numpy.ones(5000)), threading.Event()
        def work():
            with {within}:
                while True:
                    x + x
                    busy.set()
        threading.Thread(target=work, daemon=True).start()
        busy.wait()
    """)
