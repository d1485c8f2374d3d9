#!/usr/bin/env bash
set -euo pipefail
cd /workspace
git apply --whitespace=nowarn "$(dirname "$0")/solution.patch"
