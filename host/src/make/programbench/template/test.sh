#!/bin/bash
# Isolated mode keeps the submission's files off the grader's import path.
exec python3 -I -B /tests/grade.py
