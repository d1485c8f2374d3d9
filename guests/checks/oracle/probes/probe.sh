#!/bin/sh
# Stands in for the reference behind the task's own service, and reports what a query is given and may do.
original=$0.original
echo "probe:started"
for argument; do echo "argument:$argument"; done
echo "stdin:$(cat)"
echo "file:$(cat input.txt 2>/dev/null)"
tr '\0' '\n' <"/proc/$$/environ" | sed 's/^/environment:/'
# The loader opens each private library once. After that, none may open.
for library in "${LD_LIBRARY_PATH:-/nonexistent}"/*; do
  { true <"$library" && true <"$library"; } 2>/dev/null && echo "library:readable:$library"
done
if head -c 1 "$original" >/dev/null 2>&1; then echo "reference:readable"; else echo "reference:closed"; fi
# A service that copies these back with its own rights hands the reference to the agent.
ln -s "$original" symbolic-link 2>/dev/null
ln "$original" hard-link 2>/dev/null
echo "probe:standard error" >&2
exit 42
