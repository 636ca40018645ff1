"""What a seed generates: one right answer, found only where each kind says that it is."""

import hashlib
from collections import Counter
from random import Random

import pytest

from vista_cli.environments.visual_memory.catalog import CONTROL, EARLIER, FINE, GAMES, PAGES, UNSEEN, VERSION
from vista_cli.environments.visual_memory.drawing import layout
from vista_cli.environments.visual_memory.drawing.marks import WIDTH, Text, paint
from vista_cli.environments.visual_memory.drawing.masks import text_mask
from vista_cli.environments.visual_memory.families import earlier
from vista_cli.environments.visual_memory.families.base import Family
from vista_cli.environments.visual_memory.game import deal, family_of
from vista_cli.environments.visual_memory.solver.looks import pixels_of
from vista_cli.environments.visual_memory.solver.methods import METHODS
from vista_cli.harness.screen import evenly_spaced

OPTIONS = range(1, 7)


def of_kind(*kinds):
    return [name for name, entry in GAMES.items() if entry.kind in kinds]


def with_each_answer(name, seed):
    """Six games that differ only in their answers."""
    return [family_of(name).turns(Random(seed), [answer] * 3) for answer in OPTIONS]


def supported_options(name, turns, number):
    """Every option that the solver's reading of the drawn pixels supports."""
    method = METHODS[name]

    def pixels(turn, frame, box=None):
        whole = pixels_of(paint([*layout.backdrop(name), *turns[turn].scenes[frame]], family_of(name).scale))
        return whole[box.y : box.y + box.height, box.x : box.x + box.width] if box else whole

    views = [pixels(look.turn, look.frame, look.box) for look in method.looks(turns[number].state, number)]
    return method.read(views or [pixels(number, -1)])


def test_there_are_ten_games_or_more_and_two_or_more_of_each_kind():
    assert len(GAMES) >= 10
    assert all(len(of_kind(kind)) >= 2 for kind in (UNSEEN, EARLIER, FINE, CONTROL))


@pytest.mark.parametrize("name", GAMES)
def test_the_pixels_support_exactly_one_option_and_it_is_the_right_one(name):
    for seed in range(10):
        answers = [(seed + step) % 6 + 1 for step in range(3)]
        turns = family_of(name).turns(Random(seed), answers)
        asked = [number for number, turn in enumerate(turns) if turn.answer]
        assert [turns[number].answer for number in asked] == answers
        assert [supported_options(name, turns, number) for number in asked] == [[answer] for answer in answers]


@pytest.mark.parametrize("name", GAMES)
def test_constant_random_and_repeated_answers_stay_at_chance(name, monkeypatch):
    keys = Family("", lambda rng, answers: answers)  # the test above shows that a generator keeps to its answers
    monkeypatch.setattr("vista_cli.environments.visual_memory.game.family_of", lambda name: keys)
    games, rng, right = [deal(name, seed, 0) for seed in range(1000)], Random(0), Counter()
    for answers in games:
        right.update(answers)
        right["random"] += sum(answer == rng.choice(OPTIONS) for answer in answers)
        right["as before"] += sum(answer == answers[index - 1] for index, answer in enumerate(answers))
    assert len(right) == 8
    assert all(0.135 < count / 3000 < 0.2 for count in right.values())


@pytest.mark.parametrize("name", of_kind(UNSEEN))
def test_the_words_the_frame_count_and_up_to_five_shown_frames_are_the_same_for_every_answer(name):
    def shown(turns, most):
        return [(t.state, len(t.scenes), [t.scenes[i] for i in evenly_spaced(len(t.scenes), most)]) for t in turns]

    for seed in range(10):
        first, *others = with_each_answer(name, seed)
        for other in others:
            assert all(shown(other, most) == shown(first, most) for most in range(1, 6))
            assert shown(other, 13) != shown(first, 13)


@pytest.mark.parametrize("name", of_kind(FINE, CONTROL))
def test_the_words_and_the_frame_count_are_the_same_for_every_answer(name):
    told = {tuple((turn.state, len(turn.scenes)) for turn in turns) for turns in with_each_answer(name, 0)}
    assert len(told) == 1


@pytest.mark.parametrize("name", of_kind(EARLIER))
def test_one_hand_off_parts_the_pages_from_the_questions(name):
    first, *others = with_each_answer(name, 0)
    assert [turn.ends_context for turn in first] == [False] * PAGES + [True] + [False] * 3
    for other in others:
        assert [(t.state, t.scenes) for t in other[PAGES:]] == [(t.state, t.scenes) for t in first[PAGES:]]

    def words(turns):
        return [(turn.state, [mark for mark in turn.scenes[0] if isinstance(mark, Text)]) for turn in turns]

    another = deal(name, 1, 0)
    assert words(another[: PAGES + 1]) == words(first[: PAGES + 1])
    assert another[PAGES] == first[PAGES]
    assert another[PAGES + 1].state != first[PAGES + 1].state


def test_the_quilt_has_more_patches_than_the_notes_have_bytes():
    assert PAGES * earlier.PATCHES.count > (16 + 64) * 1024


@pytest.mark.parametrize("name", GAMES)
def test_the_seed_and_the_repeat_choose_the_content(name):
    assert deal(name, 1, 0) == deal(name, 1, 0)
    assert deal(name, 1, 0) != deal(name, 0, 1) != deal(name, 0, 0) != deal(name, 1, 0)


@pytest.mark.parametrize("name", GAMES)
def test_all_words_fit_the_frame(name):
    scale = family_of(name).scale
    texts = {mark for turn in deal(name, 0, 0) for scene in turn.scenes for mark in scene if isinstance(mark, Text)}
    assert max(text_mask(text.words, text.size * scale).width for text in texts) < (WIDTH - 16) * scale


def test_the_version_changes_with_the_generators():
    """If this fails, raise VERSION and pin the new digest: scores of the two generators cannot be compared."""
    content = repr([(family_of(name).rules, layout.backdrop(name), deal(name, 0, 0)) for name in GAMES])
    assert (VERSION, hashlib.sha256(content.encode()).hexdigest()[:16]) == ("1", "b72b53d1d4004deb")
