"""The delivery policy's allowance and retries. tests/desk/listener/test_ringer.py has rule 9."""

import pytest

from tailbell.core.delivery import SCREEN, THIRD_PARTY, Candidate, Policy
from tailbell.core.errors import PassingError, UndeliveredError
from tailbell.core.notices import Notice
from tailbell.core.settings import Settings

SETTINGS = Settings("", {})


def pushes(policy, every, seconds):
    """The times of the pushes for a steady stream of finishes, all of which must go out in the end."""
    waiting, sent_at, counts = [], [], []
    for now in range(seconds + 1300):
        if now < seconds and now % every == 0:
            waiting.append(Candidate(Notice(kind="done"), now))
        recent = sum(count for at, count in zip(sent_at[-9:], counts[-9:], strict=True) if now - at < 10)
        singly, together, _ = policy.plan(waiting, recent, False, now, sent_at) if waiting else ([], [], False)
        for group in filter(None, [*([each] for each in singly), together]):
            sent_at.append(now)
            counts.append(len(group))
            waiting = [each for each in waiting if each not in group]
    assert waiting == []
    return sent_at


@pytest.mark.parametrize("every", [1, 2, 3, 5, 8])
def test_finishes_leave_room_for_prompts_in_ntfys_allowance(every):
    tokens, before = 60.0, 0
    for at in pushes(Policy(THIRD_PARTY, SETTINGS), every, 1800):
        tokens, before = min(60.0, tokens + (at - before) / 5) - 1, at
        assert tokens > 30


def test_and_in_the_public_servers_daily_limit():
    assert len(pushes(Policy(THIRD_PARTY, SETTINGS, has_daily_limit=True), 120, 85000)) < 200


def test_a_prompt_goes_at_once_and_singly_however_much_is_used_up():
    prompts = [Candidate(Notice(kind="permission"), 0.0) for _ in range(9)]
    policy = Policy(THIRD_PARTY, SETTINGS, has_daily_limit=True)
    assert policy.plan([*prompts, Candidate(Notice(kind="done"), 0.0)], 50, True, 0.0, [0.0] * 200)[:2] == (prompts, [])


def test_a_prompt_is_tried_for_as_long_as_it_stands_and_never_sooner_than_the_service_asks():
    policy, limit = Policy(THIRD_PARTY, SETTINGS), PassingError("too many", pause=6)
    assert [policy.pause_before_retry(limit, n, lasts=True) for n in (1, 3, 10, 13, 99)] == [6, 6, 6, 15, 600]
    assert [policy.pause_before_retry(PassingError("no route"), n, lasts=True) for n in (1, 3, 99)] == [1, 15, 600]
    assert [policy.pause_before_retry(limit, n, lasts=False) for n in (1, 3, 6, 7)] == [6, 15, 300, None]
    assert policy.pause_before_retry(UndeliveredError("wrong token"), 1, lasts=True) is None
    assert Policy(SCREEN, SETTINGS).pause_before_retry(UndeliveredError("no daemon"), 99, lasts=False) == 3
