"""A branch by the routes that have a client."""

import asyncio

from tests.clients.test_mcp import assert_won, stdio, win
from tests.support import players
from tests.support.client_api import ClientApi
from tests.support.client_lab import one_stand_in
from tests.support.commands import run, scores, write_config
from tests.support.fake_api import FakeApi


def test_an_mcp_client_takes_over_from_a_model_and_a_model_from_it():
    with FakeApi(players.scripted(players.flash)) as api:
        run("pilot", games=["flash"], limits={"levels": 1}, model=api.model("anthropic"))
    assert_won(asyncio.run(win(stdio("--config", write_config(games=["flash"], branch={"from": "pilot"})))))
    assert scores()["inherited_actions"] == scores("results/pilot")["actions"] and scores()["usd"] is None
    with FakeApi(players.scripted(players.flash)) as api:
        run("last", games=["flash"], branch={"from": "run", "level": 3}, model=api.model("openai"))
    assert scores("results/last")["score"] == 100 and api.views[0].status["level"] == 3


@one_stand_in
def test_a_subscription_pilot_is_extended(lab):
    with ClientApi(lambda _: players.play("ACTION5")) as api:
        config = {"games": ["flash"], "model": api.model(lab.provider)}
        run("pilot", **config, limits={"actions": 2})
        run(**config, limits={"actions": 5}, branch={"from": "pilot"})
    entry = scores()
    assert (entry["actions"], entry["inherited_actions"], entry["model_calls"]) == (5, 2, 3)
