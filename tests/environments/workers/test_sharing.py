"""Games that share a worker: the pool stays small, and a neighbour's fault costs them nothing."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.support.own_games import touch, tricky_game, wait_for
from vista_cli.environments.arc.benchmark import ArcAgi3
from vista_cli.environments.arc.game import Action
from vista_cli.environments.base import GameError, Options
from vista_cli.environments.shared import Shared
from vista_cli.environments.workers import pool

UNSEEDED = "self.current_level.get_sprites()[0].pixels = np.random.default_rng().integers(16, size=(30, 3))"


@pytest.fixture(autouse=True)
def one_worker(monkeypatch):
    monkeypatch.setattr(pool, "USUAL_WORKERS", 1)


@asynccontextmanager
async def started(*names):
    benchmark, options = ArcAgi3(), Options(assets=Path("games"), step_seconds=10**6)
    tasks = {task.id: task for task in benchmark.catalog(options.assets, None).tasks}
    async with asyncio.timeout(120), Shared() as shared:
        games = [benchmark.game(tasks[name], options, shared) for name in names]
        await asyncio.gather(*(game.start() for game in games))
        yield games


async def press(game, *numbers):
    return [(await game.step(Action(action=f"ACTION{number}"))).frames[-1].png for number in numbers]


async def begin(game, number):
    """Start a step, and leave it running."""
    step = asyncio.create_task(press(game, number))
    await asyncio.sleep(0)
    return step


@pytest.mark.parametrize("fault", ["while True: pass", "os._exit(1)"])
def test_a_neighbour_plays_on_to_the_same_frames_without_waiting_for_the_limit(fault):
    tricky_game("bad1", fault)
    tricky_game("well")

    async def check():
        async with started("well") as (alone,):
            expected = await press(alone, 2, 2, 2, 1, 2)
        async with started("bad1", "well") as (bad, well):
            played = await press(well, 2, 2)
            step = await begin(bad, 3)
            assert played + await press(well, 2, 1, 2) == expected
            assert step.done() == (fault == "os._exit(1)")
        assert isinstance(step.exception(), GameError)

    asyncio.run(check())


def test_a_neighbour_that_does_not_replay_waits_for_a_slow_game_instead():
    tricky_game("slow", wait_for("moved"))
    twice = f"os.path.exists({str(Path('loaded').absolute())!r}) and {touch('moved')}; {touch('loaded')}"
    tricky_game("dice", UNSEEDED, on_load=twice)

    async def check():
        async with started("slow", "dice") as (slow, dice):
            await press(dice, 3)
            await begin(slow, 3)
            assert len(await press(dice, 2)) == 1

    asyncio.run(check())
    assert Path("moved").exists()


def test_a_game_that_does_not_replay_is_never_swapped_for_another_deal():
    tricky_game("bad1", "os._exit(1)")
    tricky_game("dice", UNSEEDED)

    async def check():
        async with started("bad1", "dice") as (bad, dice):
            await press(dice, 3)
            with pytest.raises(GameError, match="exited with status 1"):
                await press(bad, 3)
            with pytest.raises(GameError, match="does not replay the same"):
                await press(dice, 2)

    asyncio.run(check())


def test_many_games_share_a_few_workers_and_no_state(monkeypatch, capsys):
    monkeypatch.setattr(pool, "USUAL_WORKERS", 2)
    tricky_game("own1", "print('pid', os.getpid())")

    async def play():
        async with started(*["own1"] * 100) as games:
            return await asyncio.gather(*(press(game, 2, 3, 2) for game in games))

    first, *others = asyncio.run(play())
    assert others == [first] * 99 and len(set(first)) == 3
    pids = [line for line in capsys.readouterr().err.splitlines() if line.startswith("pid")]
    assert [pids.count(pid) for pid in set(pids)] == [50, 50]


def test_a_worker_is_used_again_and_replaced_only_when_it_must_be():
    async def check():
        async with pool.Pool("vista_cli.environments.arc.host") as workers:
            first = workers.choose()
            assert workers.choose() is first
            first.games.add(1)
            first.slow = True
            second = workers.choose()
            assert second is not first
            first.forget(1)
            second.games.add(2)
            assert workers.choose() is first

    asyncio.run(check())


def test_slow_games_cannot_grow_the_pool_without_end(monkeypatch):
    monkeypatch.setattr(pool, "MOST_WORKERS", 2)

    async def chosen():
        async with pool.Pool("vista_cli.environments.arc.host") as workers:
            for number in range(5):
                worker = workers.choose()
                worker.games.add(number)
                worker.slow = True
                yield worker

    async def count():
        return len({worker async for worker in chosen()})

    assert asyncio.run(count()) == 2
