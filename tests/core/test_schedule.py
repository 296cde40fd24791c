"""Replay repeats the recorded schedule of threads and tasks."""

import asyncio
import contextlib
import itertools
import os
import queue
import threading
import time
from concurrent.futures import FIRST_COMPLETED, CancelledError, ThreadPoolExecutor, as_completed, wait

import pytest

import agenttape
from agenttape.engine.replay import pauses
from tests.core.model import World, record, replay

REPLAYS = int(os.environ.get("AGENTTAPE_REPLAYS", 10))
ran = []


@agenttape.tool
def fetch(seconds, fail=False):
    ran.append(seconds)
    time.sleep(seconds)
    if fail:
        raise ValueError(f"after {seconds}")
    return seconds


@agenttape.tool
async def afetch(seconds, fail=False):
    ran.append(seconds)
    await asyncio.sleep(seconds)
    if fail:
        raise ValueError(f"after {seconds}")
    return seconds


numbers = itertools.count()


@agenttape.tool
def new_id():
    ran.append("id")
    time.sleep(0.01)
    return next(numbers)


def repeats(path, program, expected=None):
    """Every replay gives the recorded outcome, with no body run."""
    run = (lambda: asyncio.run(program())) if asyncio.iscoroutinefunction(program) else program
    recorded = record(path, run)
    assert expected is None or recorded == expected
    ran.clear()
    assert [replay(path, run) for _ in range(REPLAYS)] == [recorded] * REPLAYS
    assert ran == []


def test_equal_requests_of_pool_jobs_get_their_own_answers(path):
    def job(number):
        time.sleep(os.urandom(1)[0] / 50_000)
        return new_id()

    def program():
        with ThreadPoolExecutor(6) as pool:
            return list(pool.map(job, range(6)))

    repeats(path, program)


def test_equal_requests_of_tasks_get_their_own_answers(path):
    async def job():
        for _ in range(os.urandom(1)[0] % 8):
            await asyncio.sleep(0)
        return await asyncio.to_thread(new_id)

    async def program():
        return await asyncio.gather(*(job() for _ in range(5)))

    repeats(path, program)


def test_futures_complete_in_their_recorded_order(path):
    def program():
        with ThreadPoolExecutor(3) as pool:
            futures = [pool.submit(fetch, seconds) for seconds in (0.6, 0.1, 0.3)]
            first = wait(futures, return_when=FIRST_COMPLETED).done
            return [each.result() for each in first], [each.result() for each in as_completed(futures)]

    repeats(path, program, ([0.1], [0.1, 0.3, 0.6]))


def test_threads_and_tasks_race_each_other(path):
    async def program():
        calls = [asyncio.to_thread(fetch, 0.6), afetch(0.4), asyncio.to_thread(fetch, 0.2), afetch(0)]
        return [await each for each in asyncio.as_completed(calls)]

    repeats(path, program, [0, 0.2, 0.4, 0.6])


def test_a_rival_that_sleeps_before_its_call_still_wins(path):
    def program():
        results = queue.Queue()
        threads = [
            threading.Thread(target=lambda: results.put(fetch(0.5))),
            threading.Thread(target=lambda: (time.sleep(0.02), results.put(fetch(0.01)))),
        ]
        for thread in threads:
            thread.start()
        return [results.get(), results.get()]

    repeats(path, program, [0.01, 0.5])


async def by_wait_for():
    with contextlib.suppress(TimeoutError):
        return await asyncio.wait_for(asyncio.to_thread(fetch, 0.4), 0.1)


async def by_wait():
    task = asyncio.create_task(afetch(0.4))
    done, _ = await asyncio.wait([task], timeout=0.05)
    await task
    return done or None


async def by_shield():
    task = asyncio.create_task(afetch(0.4))
    try:
        return await asyncio.wait_for(asyncio.shield(task), 0.05)
    except TimeoutError:
        await task


def by_result():
    with ThreadPoolExecutor(1) as pool, contextlib.suppress(TimeoutError):
        return pool.submit(fetch, 0.4).result(0.05)


def by_join():
    results = []
    thread = threading.Thread(target=lambda: results.append(fetch(0.4)))
    thread.start()
    thread.join(0.05)
    seen = list(results)
    thread.join()
    return seen or None


async def by_queue():
    results = asyncio.Queue()

    async def produce():
        results.put_nowait(await afetch(0.4))

    task = asyncio.create_task(produce())
    try:
        return await asyncio.wait_for(results.get(), 0.05)
    except TimeoutError:
        await task


async def by_event():
    ready = asyncio.Event()
    task = asyncio.create_task(afetch(0.4))
    task.add_done_callback(lambda _: ready.set())
    try:
        async with asyncio.timeout(0.05):
            return await ready.wait()
    except TimeoutError:
        await task


def beside_a_poller():
    stop = threading.Event()

    def poll():
        while not stop.wait(0.01):
            pass

    threading.Thread(target=poll).start()
    try:
        return by_result()
    finally:
        stop.set()


def by_result_in_a_loop():
    with ThreadPoolExecutor() as pool:
        for future in [pool.submit(fetch, 0.4), pool.submit(time.sleep, 0.5)]:
            with contextlib.suppress(TimeoutError):
                return future.result(0.3) and "in time"


async def by_shield_in_a_loop():
    tasks, results = [asyncio.create_task(afetch(seconds)) for seconds in (0.5, 0)], []
    for task in tasks:
        with contextlib.suppress(TimeoutError):
            results.append(await asyncio.wait_for(asyncio.shield(task), 0.1))
    await asyncio.gather(*tasks)
    return results


@pytest.mark.parametrize("program", [by_queue, by_event, beside_a_poller, by_result_in_a_loop])
def test_other_waits_do_not_hide_a_timeout(path, program):
    repeats(path, program)
    assert agenttape.load(path).events[0].schedule["timeouts"]


def test_waiting_for_the_next_task_at_the_same_line_is_not_polling(path):
    repeats(path, by_shield_in_a_loop, [0])


@pytest.mark.parametrize(
    ("program", "waits"), [(by_wait_for, 2), (by_wait, 1), (by_shield, 2), (by_result, 1), (by_join, 1)]
)
def test_a_call_is_still_running_when_its_waiter_gives_up(path, program, waits):
    repeats(path, program)
    assert (
        replay(path, lambda: asyncio.run(program()) if asyncio.iscoroutinefunction(program) else program())
        is None
    )
    assert agenttape.load(path).events[0].schedule["timeouts"] == waits


def test_polling_is_not_giving_up(path):
    def program():
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(fetch, 0.3)
            while not wait([future], 0.11).done:
                pass
            return future.result()

    repeats(path, program, 0.3)
    assert "timeouts" not in path.read_text()


def test_siblings_start_before_one_fails_and_queued_jobs_do_not(path):
    cancelled = threading.Event()

    @agenttape.tool
    def job(number):
        ran.append(number)
        if number == 0:
            time.sleep(0.1)
            raise ValueError("the first failed")
        cancelled.wait(30)  # Both workers stay busy until the queue is emptied, however slow the machine is.
        return number

    def program():
        with ThreadPoolExecutor(2) as pool:
            with pytest.raises(ValueError, match="the first failed") as caught:
                list(pool.map(job, range(5)))
            cancelled.set()
        return str(caught.value)

    repeats(path, program)
    assert {0, 1} <= {event.arguments["number"] for event in agenttape.load(path).events} <= {0, 1, 2}


def test_a_job_that_was_cancelled_in_its_queue_does_not_start(path):
    """When recording, the worker is held up for long enough to lose its race with the cancellation."""
    delays = iter([0.2])

    def program():
        with ThreadPoolExecutor(1) as pool:
            first, second = pool.submit(fetch, 0.05), pool.submit(fetch, 0.01)
            first.add_done_callback(lambda _: time.sleep(next(delays, 0)))
            first.result()
            second.cancel()
            with pytest.raises(CancelledError):
                second.result()

    repeats(path, program)
    assert len(agenttape.load(path).events) == 1


@pytest.mark.parametrize("how", ["cancel", "shutdown"])
@pytest.mark.parametrize("seconds", [0, 0.05], ids=["ended", "running"])
def test_a_job_that_began_before_it_was_cancelled_begins(path, how, seconds):
    """In replay, the worker is held up for long enough to lose its race with the cancellation."""
    recording = iter([True])

    def program():
        is_recording, begun = next(recording, False), threading.Event()

        def job():
            begun.set()
            return fetch(seconds)

        with ThreadPoolExecutor(1) as pool:
            pool.submit(time.sleep, 0 if is_recording else 0.02)
            future = pool.submit(job)
            if is_recording:
                begun.wait() if seconds else future.result()
            future.cancel() if how == "cancel" else pool.shutdown(cancel_futures=True)
        return future.result()

    repeats(path, program, seconds)


def test_jobs_that_nothing_cancelled_are_not_named(path):
    with agenttape.use_cassette(path, mode="record"), ThreadPoolExecutor(2) as pool:
        list(pool.map(fetch, [0, 0.001]))
    assert not any("job" in event.schedule for event in agenttape.load(path).events)


def test_a_call_that_its_task_was_cancelled_before_does_not_start(path):
    pause = iter([5])

    async def work():
        await afetch(0.01)
        await asyncio.sleep(next(pause, 0))  # Only when recording is the cancellation in time.
        await afetch(0.02)

    async def program():
        task = asyncio.create_task(work())
        await asyncio.sleep(0.1)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    repeats(path, program, True)

    async def never_cancels():
        await asyncio.create_task(work())

    with pytest.raises(agenttape.MismatchError, match="extra call"):
        replay(path, lambda: asyncio.run(never_cancels()))


def test_an_extra_call_that_is_cancelled_is_still_a_miss(path):
    async def program(extra):
        await afetch(0)
        if extra:
            asyncio.get_running_loop().background = asyncio.create_task(afetch(1))
            await asyncio.sleep(0)

    record(path, lambda: asyncio.run(program(False)))
    with pytest.raises(agenttape.MismatchError, match="extra call"):
        replay(path, lambda: asyncio.run(program(True)))


def test_a_body_that_raises_cancelled_error_itself(path):
    @agenttape.tool
    async def give_up():
        raise asyncio.CancelledError("no use")

    async def program():
        try:
            await give_up()
        except asyncio.CancelledError as error:
            return error.args

    repeats(path, program, ("no use",))


def test_a_body_that_raises_a_base_exception_of_its_own(path):
    class Halt(BaseException):
        pass

    @agenttape.tool
    def halt():
        ran.append("halt")
        raise Halt("fatal")

    def program():
        with pytest.raises(Halt) as caught:
            halt()
        return caught.value.args

    repeats(path, program, ("fatal",))


def test_racing_calls_end_while_the_loops_timers_are_stopped(path, monkeypatch):
    async def program():
        async def second():
            await asyncio.to_thread(time.sleep, 0.01)
            return await afetch(0)

        return await asyncio.gather(afetch(0.1), second())

    recorded = record(path, lambda: asyncio.run(program()))
    with monkeypatch.context() as stopped:
        for clock in ("monotonic", "perf_counter"):  # As freezegun does, which takes seconds to start.
            stopped.setattr(time, clock, lambda: 1000.0)
        assert replay(path, lambda: asyncio.run(program())) == recorded


def test_an_error_in_clean_up_follows_the_cancellation(path):
    @agenttape.tool
    async def hold():
        try:
            await asyncio.sleep(5)
        finally:
            raise OSError("clean-up failed")

    async def program():
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(hold())
                group.create_task(afetch(0.05, fail=True))
        except ExceptionGroup as errors:
            return [type(error).__name__ for error in errors.exceptions]

    repeats(path, program, ["ValueError", "OSError"])


def test_a_call_made_while_a_stream_is_read_waits_for_nothing(path):
    world = World("one two")

    def program():
        return [(piece, fetch(0.01)) for piece in world.stream("Count.")]

    repeats(path, program)


def test_fewer_workers_than_were_recorded_still_replay(path):
    def program(workers):
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(fetch, [0.1, 0.08, 0.06, 0.04]))

    assert record(path, lambda: program(4)) == replay(path, lambda: program(1))


def test_a_sequential_run_stores_no_schedule(path):
    record(path, lambda: [new_id(), new_id()])
    assert "schedule" not in path.read_text()


def test_calls_that_were_made_one_after_another_never_wait_for_each_other(path, monkeypatch):
    count = agenttape.tool(lambda n: n, name="count")
    with agenttape.use_cassette(path, mode="record"):
        live = [count(n) for n in range(200)]
    naps = []
    monkeypatch.setattr(pauses.Nap, "wait", lambda nap: naps.append(nap))
    with agenttape.use_cassette(path, mode="replay"):
        assert [count(n) for n in range(200)] == live
    assert naps == []


async def _lost_to_a_sleep(call):
    timer = asyncio.create_task(asyncio.sleep(0.05))
    done, _ = await asyncio.wait([call, timer], return_when=asyncio.FIRST_COMPLETED)
    return done == {timer}


async def _missed_as_completed(call):
    try:
        return not [await each for each in asyncio.as_completed([call], timeout=0.05)]
    except TimeoutError:
        return True


async def _missed_anyios_deadline(call):
    anyio, ended = pytest.importorskip("anyio"), asyncio.Event()
    call.add_done_callback(lambda _: ended.set())
    with anyio.move_on_after(0.05) as block:
        await ended.wait()
    return block.cancelled_caught


@pytest.mark.parametrize("gives_up", [_lost_to_a_sleep, _missed_as_completed, _missed_anyios_deadline])
def test_a_task_that_outlasted_a_timer_outlasts_it_again(tmp_path, gives_up):
    async def run():
        may_end = asyncio.Event()

        @agenttape.tool
        async def search():
            await may_end.wait()
            return "Found."

        call = asyncio.create_task(search())
        gave_up = await gives_up(call)
        may_end.set()
        return gave_up, await call

    for mode in ("record", "replay"):
        with agenttape.use_cassette(tmp_path / "run.yaml", mode=mode):
            assert asyncio.run(run()) == (True, "Found.")


def test_a_thread_that_is_slow_to_start_still_wins_its_race(tmp_path):
    class Starved(threading.Thread):
        """A thread that has been started, and has yet to get a core."""

        def _bootstrap(self):
            time.sleep(0.3)
            super()._bootstrap()

    began, may_end = threading.Event(), threading.Event()

    @agenttape.tool
    def quote(shop):
        if shop == "slow":
            began.set()
            assert may_end.wait(30)
        return shop

    def run(second_thread):
        ended = []
        slow = threading.Thread(target=lambda: ended.append(quote("slow")))
        fast = second_thread(target=lambda: ended.append(quote("fast")))
        slow.start()
        assert began.wait(30)
        fast.start()
        fast.join()
        may_end.set()
        slow.join()
        return ended

    with agenttape.use_cassette(tmp_path / "run.yaml", mode="record"):
        assert run(threading.Thread) == ["fast", "slow"]
    with agenttape.use_cassette(tmp_path / "run.yaml"):
        assert run(Starved) == ["fast", "slow"]
