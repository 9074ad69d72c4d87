"""A child must inherit no lock from a thread that it does not have."""

import textwrap

import pytest

from conftest import BUILD

PRELUDE = """
import contextlib, faulthandler, multiprocessing, os, signal, sys, threading, warnings
import keyrail

warnings.simplefilter("error", RuntimeWarning)
os.chdir(os.environ["FIXTURES"])

def with_alarm(work):
    faulthandler.register(signal.SIGALRM, chain=True)
    signal.alarm(100)
    work()

def by_fork(work):
    if (child := os.fork()) == 0:
        try:
            with_alarm(work)
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

def by_multiprocessing(work):
    child = multiprocessing.get_context("fork").Process(target=with_alarm, args=[work])
    child.start()
    child.join()
    assert child.exitcode == 0

def fork_during(*pieces, times):
    '''Two threads repeat each piece of work, and each child does them all.'''
    over = threading.Event()
    def repeat(piece):
        while not over.is_set():
            piece()
    threading.excepthook = lambda args: (sys.excepthook(*args[:3]), os._exit(1))
    threads = [threading.Thread(target=repeat, args=[piece], daemon=True) for piece in 2 * pieces]
    for thread in threads:
        thread.start()
    for fork in [by_fork, by_multiprocessing] * (times // 2):
        fork(lambda: [piece() for piece in pieces])
    over.set()
    for thread in threads:
        thread.join()

class PassOn(keyrail.DispatchMode):
    def __keyrail_dispatch__(self, func, types, args, kwargs):
        return func(*args, **kwargs)
"""


@pytest.fixture
def run(run_script, fixtures):
    def run(source):
        process = run_script(
            PRELUDE + textwrap.dedent(source),
            FIXTURES=str(fixtures),
            KEYRAIL_PLUGIN_PATH=str(BUILD / "tests/plugins/probe"),
            OMP_NUM_THREADS="2",
        )
        assert "the child may hang" not in process.stderr

    return run


def test_a_child_uses_the_models_that_other_threads_were_running(run):
    run("""
        mlp, stream = keyrail.load("pt2/mlp.pt2"), keyrail.load("pt/stream.pt")
        updating = keyrail.load("pt2/buffer_mutation.pt2")
        (x,) = mlp.forward.sample_inputs()
        expected = keyrail.load("pt2/mlp.pt2")(x).tolist()

        def stateless():
            assert mlp(x).tolist() == expected

        def stateful():
            total, calls = stream(keyrail.ones(2))
            assert total.tolist() == [2 * calls, 3 * calls]
            updating(*updating.forward.sample_inputs())

        fork_during(stateless, stateful, times=10)
    """)


def test_a_child_goes_on_while_other_threads_load_plugins_and_models(run):
    run("""
        def swap():
            keyrail.plugins.load("probe")
            with contextlib.suppress(LookupError):  # The other thread was first.
                keyrail.plugins.unload("probe")

        def load():
            assert keyrail.load("pt/stream.pt")(keyrail.ones(2))[0].tolist() == [2, 3]

        def compute():
            x = keyrail.rand(100_000, names=["N"])
            assert (x - x).sum().item() == 0

        fork_during(swap, load, compute, times=6)
    """)


def test_a_child_enters_the_mode_that_other_threads_were_waiting_for(run):
    run("""
        mode, x = PassOn(), keyrail.ones(2)

        def add():
            with mode:
                assert (x + x).tolist() == [2, 2]

        fork_during(add, add, times=10)
    """)


@pytest.mark.parametrize("file", ["pt/stream.pt", "pt2/buffer_mutation.pt2"])
@pytest.mark.parametrize("optimize", [False, True])
def test_a_fork_does_not_wait_for_a_handler_that_holds_a_model_and_a_mode(run, file, optimize):
    run(f"""
        model = keyrail.load({file!r}, optimize={optimize})
        inputs = model.forward.sample_inputs() if {file!r}.endswith("2") else [keyrail.ones(2)]
        inside, forked = threading.Event(), threading.Event()

        class Waiting(keyrail.DispatchMode):
            def __keyrail_dispatch__(self, func, types, args, kwargs):
                if not inside.is_set():
                    inside.set()
                    forked.wait()
                return func(*args, **kwargs)

        def work(mode=Waiting()):
            with mode:
                model(*inputs)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        inside.wait()
        by_fork(work)
        forked.set()
        thread.join()
    """)


def test_a_child_that_a_handler_forked_returns_from_it_and_goes_on(run):
    run("""
        model, child = keyrail.load("pt/stream.pt"), None

        class Forking(keyrail.DispatchMode):
            def __keyrail_dispatch__(self, func, types, args, kwargs):
                global child
                if child is None:
                    child = os.fork()
                    signal.alarm(100)
                return func(*args, **kwargs)

        with Forking():
            assert [model(keyrail.ones(2))[1] for _ in range(2)] == [1, 2]
        if child == 0:
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
    """)


def test_a_fork_pauses_a_run_that_never_ends(run):
    run("""
        model, begun = keyrail.load("pt/stream.pt"), threading.Event()
        model.spin(0)
        threading.Thread(target=lambda: (begun.set(), model.spin(1)), daemon=True).start()
        begun.wait()
        by_fork(lambda: model.reset())
    """)
