"""Runs checks in forked processes, which share one import of PyTorch and may crash alone."""

import multiprocessing
import multiprocessing.connection
import signal

from opinfo.report import Failure, Kind, Report

CPU_SECONDS_PER_JOB = 120
SECONDS_PER_JOB = 900

# Memory that a worker shares with its parent, which can so tell where it crashed.
progress = None


def note_progress(operator_name):
    if progress:
        progress.value = operator_name.encode()


def serve(check, connection, shared_text):
    global progress
    progress = shared_text
    while job := connection.recv():
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_JOB)
        signal.alarm(SECONDS_PER_JOB)
        connection.send(check(*job))


class Worker:
    def __init__(self, check):
        context = multiprocessing.get_context("fork")
        self.connection, other_end = context.Pipe()
        self.progress = context.RawArray("c", 256)
        arguments = check, other_end, self.progress
        self.process = context.Process(target=serve, args=arguments, daemon=True)
        self.process.start()
        other_end.close()
        self.job = None

    def fileno(self):
        return self.connection.fileno()

    def start(self, job):
        """Hands over an entry's name and a dtype, or None to end the process."""
        self.job = job
        self.connection.send(job)

    def report_of_death(self):
        self.process.join()
        status = self.process.exitcode
        if -status in (signal.SIGPROF, signal.SIGALRM):
            cause = "ran out of time"
        else:
            cause = f"died of {signal.Signals(-status).name}" if status < 0 else "raised an error"
        last_call = f"the last call in Keyrail was {self.progress.value.decode() or 'none'}"
        report = Report(*self.job)
        report.add(Failure(Kind.CRASH, f"the process {cause}", last_call))
        return report


def run_jobs(check, jobs, process_count):
    """Yields the Report of `check(name, dtype)` for each job, as it is finished."""
    waiting = list(reversed(jobs))
    busy = []
    while waiting or busy:
        while waiting and len(busy) < process_count:
            busy.append(Worker(check))
            busy[-1].start(waiting.pop())
        for worker in multiprocessing.connection.wait(busy):
            try:
                report = worker.connection.recv()
                worker.start(waiting.pop() if waiting else None)
            except EOFError:
                report = worker.report_of_death()
                worker.job = None
            if not worker.job:
                busy.remove(worker)
            yield report
