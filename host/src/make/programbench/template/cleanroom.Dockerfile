
# The SDK makes a git repository of each submission, and scores 0 if it can't.
RUN command -v git || { echo 'programbench eval needs git in the image' >&2; exit 1; }
# If the SDK can install pytest-rerunfailures, it retries failed tests and counts each try.
ENV PIP_NO_INDEX=1
# The SDK's login shell would reset PATH, and its PYTEST_ADDOPTS stops a pytest that doesn't load xdist.
RUN mkdir -p /etc/profile.d && bash -c 'printf "export PATH=%q PYTEST_ADDOPTS=%q\n" "$PATH" "$PYTEST_ADDOPTS"' >/etc/profile.d/zz-image.sh
# What the agent starts with. The SDK empties this folder before it grades.
COPY workspace /workspace
RUN [ ! -e /workspace/executable ] || chmod @REFERENCE_MODE@ /workspace/executable
