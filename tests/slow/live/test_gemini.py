"""The real Gemini CLI with its default model, where its hooks alone would mislead."""

import json

import pytest

from tests.rigs.agents import others
from tests.rigs.agents.scene import Scene
from tests.rigs.agents.scripted_model import ScriptedModel, Step
from tests.rigs.terminal import Terminal

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]


class GeminiApi(ScriptedModel):
    def instructions(self, request):
        return ""

    def conversation(self, request):
        for message in request["contents"] if request.get("tools") else []:
            yield "assistant" if message["role"] == "model" else "user", json.dumps(message)

    def body(self, step, request, path):
        is_to_pick_a_model = "stream" not in path
        text = '{"complexity_reasoning": "scripted", "complexity_score": 10}' if is_to_pick_a_model else step.text
        parts = [{"text": text}, *({"functionCall": {"name": name, "args": given}} for name, given in step.calls)]
        reply = json.dumps({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]})
        return ("application/json", reply) if is_to_pick_a_model else ("text/event-stream", f"data: {reply}\n\n")


class Gemini(others.Gemini):
    def __init__(self, machine):
        super().__init__(machine)
        self.model = GeminiApi(machine)

    def in_terminal(self):
        env = self.env | {"GOOGLE_GEMINI_BASE_URL": self.model.url}
        self.terminal = Terminal(self.machine, self.program, env=env, cwd=self.project, within=self.model.enter)
        self.terminal.shows(self.ready, timeout=180)
        return self.terminal


@pytest.fixture
def gemini(laptop):
    scene = Scene(laptop, Gemini(laptop))
    yield scene
    print(scene.describe())


def test_an_error_after_some_of_the_reply_is_no_done(gemini):
    terminal, failure = gemini.open(), Step(status=400, held=True)
    look = Step(text="Let me look.", calls=[("list_directory", {"dir_path": "."})])
    gemini.agent.say(gemini.model.script(look, failure))
    gemini.works_quietly(terminal, failure, look.text)
    gemini.ends_with("error", terminal, "API Error")


def test_a_short_round_that_a_hook_demands_still_ends_the_long_turn(gemini):
    path = gemini.machine.home / ".gemini/settings.json"
    veto = {"type": "command", "command": "[ -e once ] && exit; touch once; echo go on >&2; exit 2"}
    path.write_text(path.read_text().replace('"AfterAgent": [', f'"AfterAgent": [{json.dumps({"hooks": [veto]})},'))
    terminal, first = gemini.open(), Step(held=True)
    gemini.agent.say(gemini.model.script(first, Step(text="Really done.")))
    gemini.works_quietly(terminal, first, "esc to cancel")
    gemini.ends_with("done", terminal, "Really done.")


def test_idle_rings_once_after_a_short_turn(gemini):
    terminal = gemini.open()
    gemini.agent.say(gemini.model.script(Step(text="That was quick.")))
    gemini.is_quiet(50)
    gemini.ends_with("idle", terminal, "That was quick.")
