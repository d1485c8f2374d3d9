"""Compares guests/common/harbor/tests/configs.txt with Harbor's verdicts. Run it with the Python that has Harbor."""

import sys
import warnings
from pathlib import Path

from harbor.models.task.config import TaskConfig

CASES = Path(__file__).resolve().parents[3] / "guests/common/harbor/tests/configs.txt"


def loads(text: str) -> bool:
    try:
        TaskConfig.model_validate_toml(text)
    except ValueError:
        return False
    return True


def main() -> int:
    warnings.simplefilter("ignore")
    cases = [line.partition(" ") for line in CASES.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    wrong = [text for verdict, _, text in cases if loads(text.replace(" ;; ", "\n")) != (verdict == "loads")]
    for text in wrong:
        print(f"Harbor disagrees: {text}")
    print(f"{len(cases) - len(wrong)} of {len(cases)} verdicts are Harbor's")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
