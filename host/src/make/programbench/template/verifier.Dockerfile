FROM @BASE_IMAGE@
USER root
COPY . /tests
WORKDIR /workspace
