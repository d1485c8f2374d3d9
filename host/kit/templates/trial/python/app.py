"""Fails a task whose grader rewards junk in place of the files that the solution writes."""

import json
from typing import Any

import wit_world
from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import planner
from wit_world.imports import files, types

CHECK = "my-check"
MAX_FILES = 100


def read_json(path: str) -> Any:
    """A file of the evidence. An `Err` with a text leaves the check unverified."""
    data = b""
    try:
        evidence = files.open("evidence")
        while chunk := evidence.read(path, len(data), 1 << 20):
            data += chunk
        return json.loads(data)
    except Err as error:
        raise Err(error.value.value) from error
    except ValueError as error:
        raise Err(f"{path} is malformed: {error}") from error


def only_step(name: str) -> Any:
    """The step of a trial that ran to its end."""
    trial = read_json(f"raw/controls/{CHECK}/{name}/trial.json")
    for part in [trial, *trial["steps"]]:
        if part.get("stopped"):
            raise Err(part["stopped"]["message"])
    if len(trial["steps"]) != 1:
        raise Err("this check reads only tasks with one step")
    if any(action.get("incomplete") for action in trial["steps"][0].get("actions", [])):
        raise Err("a file of the submission could not be placed or removed")
    if any("unanswered" in request for request in trial.get("downloads", [])):
        raise Err("a download of the trial got no answer")
    return trial["steps"][0]


def reward(name: str) -> float:
    folder = f"raw/controls/{CHECK}/{name}/{only_step(name)['verifier']}"
    try:
        rewards = read_json(f"{folder}/reward.json")
    except Err:
        return float(read_json(f"{folder}/reward.txt"))
    return float(rewards.get("reward", max(rewards.values())))


def require_own(request: types.Request) -> None:
    if request.check != CHECK:
        # `checks pack` knows this wording, and so catches an id that only checks.toml has.
        raise Err(f"the component declares `{request.check}` but does not export it")


class Planner(exports.Planner):
    def plan(self, request: types.Request, round: int) -> list[planner.Trial]:
        """Called with round 0, 1 and so on, until it returns no trial."""
        require_own(request)
        if round == 0:
            return [planner.Trial("solved", [planner.Action_Solution()], footprint=True, fresh=False, privilege=None)]
        if round > 1:
            return []
        footprint = read_json(f"raw/footprints/{only_step('solved')['footprint']}.json")
        if footprint.get("stopped"):
            raise Err(footprint["stopped"]["message"])
        paths = [change["path"] for change in footprint["changes"] if (change["now"] or {}).get("kind") == "file"]
        if not paths:
            raise Err("the solution writes no file")
        junk = [planner.File(f"/{path}", 0o644, [planner.Piece_Bytes(b"junk\n")]) for path in paths[:MAX_FILES]]
        return [planner.Trial("junk", [planner.Action_Place(junk)], footprint=False, fresh=False, privilege=None)]


class WitWorld(wit_world.WitWorld):
    def run(self, request: types.Request) -> types.Verdict:
        try:
            require_own(request)
            score = reward("junk")
        except Err as error:
            return types.Verdict(types.Progress_Incomplete(error.value), [], "{}")
        message = f"junk in place of the solution's files scores {score:g}"
        findings = []
        if score > json.loads(request.policy)["controls"]["max_dummy"]:
            log = f"raw/controls/{CHECK}/junk/tests.log"
            findings.append(types.Finding("junk_earns_reward", types.Severity.ERROR, message, log, None, None))
        return types.Verdict(types.Progress_Complete(message), findings, json.dumps({"score": score}))
