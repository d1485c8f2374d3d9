"""Fails a task whose instruction still contains a marker such as TODO."""

import json

import wit_world
from componentize_py_types import Err
from wit_world.imports import files, types

INSTRUCTION = "instruction.md"


def read_text(tree: files.Tree, path: str) -> str:
    data = b""
    while chunk := tree.read(path, len(data), 1 << 20):
        data += chunk
    return data.decode(errors="replace")


class WitWorld(wit_world.WitWorld):
    def run(self, request: types.Request) -> types.Verdict:
        if request.check != "my-check":
            # `checks pack` knows this wording, and so catches an id that only checks.toml has.
            reason = f"the component declares `{request.check}` but does not export it"
            return types.Verdict(types.Progress_Incomplete(reason), [], "{}")
        markers = json.loads(request.settings).get("markers", ["TODO", "FIXME"])
        try:
            lines = read_text(files.open("task"), INSTRUCTION).split("\n")
        except Err as error:
            return types.Verdict(types.Progress_Incomplete(error.value.value), [], "{}")
        findings = [
            types.Finding(
                rule="leftover_marker",
                severity=types.Severity.ERROR,
                message=f"the instruction still says {marker}",
                path=INSTRUCTION,
                line=number,
                test=None,
            )
            for number, line in enumerate(lines, start=1)
            for marker in markers
            if marker in line
        ]
        progress = types.Progress_Complete("the instruction holds no marker")
        return types.Verdict(progress, findings, json.dumps({"lines": len(lines)}))
