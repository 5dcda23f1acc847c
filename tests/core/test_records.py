"""Records refuse a wrong change from our own code, and drop what is wrong in others' JSON."""

import pytest

from tailbell.core.notices import Activity, Notice, Prompt
from tailbell.core.records import from_json, to_json


@pytest.mark.parametrize("change", [{"titel": "x"}, {"seconds": "9"}, {"silent": None}])
def test_but_refuses_an_unknown_field_or_a_wrong_type(change):
    with pytest.raises(TypeError, match=next(iter(change))):
        Notice().but(**change)


def test_a_list_of_records_survives_json_and_loses_only_what_is_ill_typed():
    activity = Activity(prompts=[Prompt(id="a", tool="Bash")])
    assert Activity.read(from_json(to_json(activity).encode())) == activity
    assert Activity.read({"prompts": [7, {"id": "a", "tool": []}]}).prompts == [Prompt(id="a")]
